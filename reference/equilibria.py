"""Write Gambit's equilibria of random games, and a game as Gambit saves it, for games/matrix.

Needs pygambit 17.0.0b2. Run from the repository root: python reference/equilibria.py
"""

import gzip
import json
from pathlib import Path
from typing import Any

import numpy as np
import pygambit

OUT = Path("games/matrix/testdata")


def random_game(rng: np.random.Generator, payoffs: int) -> dict[str, Any]:
    """Solve a game of up to 6x6 in exact arithmetic. Few distinct payoffs make it degenerate."""
    row, column = rng.integers(0, payoffs, (2, *rng.integers(2, 7, 2)))
    game = pygambit.StrategicGame.from_arrays(row, column)
    equilibria = [
        [
            float(profile[player][strategy])
            for player in game.players
            for strategy in game.get_strategies(player)
        ]
        for profile in pygambit.nash.enummixed_solve(game, rational=True).equilibria
    ]
    return {"Row": row.tolist(), "Column": column.tolist(), "Equilibria": np.round(equilibria, 10).tolist()}


def main() -> None:
    rng = np.random.default_rng(1)
    cases = {
        "Generic": [random_game(rng, 1000) for _ in range(1000)],
        "Tied": [random_game(rng, 3) for _ in range(300)],
    }
    OUT.mkdir(exist_ok=True)
    text = json.dumps(cases, separators=(",", ":"))
    (OUT / "equilibria.json.gz").write_bytes(gzip.compress(text.encode(), mtime=0))

    row, column = [["1/3", "-2", "0"], ["0.25", "5", "7"]], [["1", "2", "3"], ["4", "-5/2", "6"]]
    saved = pygambit.StrategicGame.from_arrays(np.array(row, dtype=object), np.array(column, dtype=object))
    saved.title = 'Saved by "Gambit"'
    (OUT / "gambit.nfg").write_text(saved.to_nfg())


if __name__ == "__main__":
    main()
