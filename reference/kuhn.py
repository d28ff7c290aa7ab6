"""Write OpenSpiel's answers about Kuhn poker for the tests of games/kuhn.

Needs open_spiel 2.0.2. Run from the repository root: python reference/kuhn.py
"""

import json
from pathlib import Path
from typing import Any

import pyspiel


def facts(players: int) -> dict[str, Any]:
    """Measure uniform play, and the average strategy of CFR+ as it goes."""
    game = pyspiel.load_game("kuhn_poker", {"players": players})
    uniform = pyspiel.UniformRandomPolicy(game)
    solver = pyspiel.CFRPlusSolver(game)
    nash_conv = {}
    for iteration in range(1, 31):
        solver.evaluate_and_update_policy()
        if iteration in (2, 30):
            nash_conv[iteration] = pyspiel.nash_conv(game, solver.average_policy())
    return {
        "Players": players,
        "InfoSets": len(uniform.policy_table()),
        "UniformValues": pyspiel.expected_returns(game.new_initial_state(), uniform, -1, True),
        "UniformNashConv": pyspiel.nash_conv(game, uniform),
        "NashConv": nash_conv,
    }


if __name__ == "__main__":
    out = Path("games/kuhn/testdata/openspiel.json")
    out.parent.mkdir(exist_ok=True)
    out.write_text(json.dumps([facts(players) for players in (2, 3, 4)], indent=1) + "\n")
