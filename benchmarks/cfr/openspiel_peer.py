"""Time OpenSpiel's C++ CFR+ on Kuhn poker. Arguments: players, iterations."""

import json
import sys
import time

import pyspiel


def main() -> None:
    players, iterations = map(int, sys.argv[1:])
    game = pyspiel.load_game("kuhn_poker", {"players": players})
    start = time.perf_counter()
    solver = pyspiel.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    policy = solver.average_policy()
    seconds = time.perf_counter() - start
    print(json.dumps({"Seconds": seconds, "NashConv": pyspiel.nash_conv(game, policy)}))


if __name__ == "__main__":
    main()
