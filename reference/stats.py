"""Write scikit-learn's and SciPy's answers for the tests of analysis/stats.

Run from the repository root: python reference/stats.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import permutation_test
from sklearn import metrics
from sklearn.calibration import calibration_curve


def classification(rng: np.random.Generator, classes: int) -> dict[str, Any]:
    """Score probabilities that hold ties."""
    weights = rng.integers(1, 8, (60, classes))
    p = weights / weights.sum(axis=1, keepdims=True)
    truth = np.array([rng.choice(classes, p=row) for row in p])
    scores = p[:, 1] if classes == 2 else p
    hit = truth if classes == 2 else p.argmax(axis=1) == truth
    observed, predicted = calibration_curve(hit, p[:, 1] if classes == 2 else p.max(axis=1), n_bins=4)
    return {
        "Truth": truth.tolist(),
        "Probabilities": p.tolist(),
        "Scores": {
            "accuracy": metrics.accuracy_score(truth, p.argmax(axis=1)),
            "balanced": metrics.balanced_accuracy_score(truth, p.argmax(axis=1)),
            "auc": metrics.roc_auc_score(truth, scores, multi_class="ovr"),
            "logloss": metrics.log_loss(truth, p),
            "brier": metrics.brier_score_loss(truth, scores),
        },
        "Observed": observed.tolist(),
        "Predicted": predicted.tolist(),
    }


def main() -> None:
    """Write the file."""
    rng = np.random.default_rng(0)
    a = rng.normal(size=12).round(3)
    b = (a + rng.normal(0.2, 0.5, size=12)).round(3)
    exact = permutation_test((a - b,), np.mean, permutation_type="samples", n_resamples=np.inf)
    answers = {
        "Classes": [classification(rng, 2), classification(rng, 4)],
        "A": a.tolist(),
        "B": b.tolist(),
        "PairedP": exact.pvalue,
    }
    Path("analysis/stats/testdata/reference.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    main()
