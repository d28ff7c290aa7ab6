"""Time scikit-learn on one case of the probe benchmark, which main.go describes on stdin."""

import json
import sys
import time
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits


def estimator(work: dict[str, Any]) -> Any:
    """Build the usual scikit-learn call for the case, at its default tolerance."""
    penalties = work["Penalties"]
    if len(penalties) == 1:
        return make_pipeline(StandardScaler(), LogisticRegression(C=1 / penalties[0], max_iter=1000))
    folds = PredefinedSplit(work["Folds"])
    if work["Kind"] == "ridge":
        ridge = make_pipeline(StandardScaler(), Ridge())
        return GridSearchCV(ridge, {"ridge__alpha": penalties}, cv=folds, scoring="neg_mean_squared_error")
    search = LogisticRegressionCV(
        Cs=[1 / l2 for l2 in penalties],
        l1_ratios=(0,),
        cv=folds,
        scoring="neg_log_loss",
        max_iter=1000,
        use_legacy_attributes=False,
    )
    return make_pipeline(StandardScaler(), search)


def outcome(work: dict[str, Any], model: Any, x: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Return the chosen penalty and its held-out loss. x and y are the test rows."""
    if len(work["Penalties"]) == 1:
        return work["Penalties"][0], log_loss(y, model.predict_proba(x))
    if work["Kind"] == "ridge":
        return model.best_params_["ridge__alpha"], -model.best_score_
    return 1 / model[-1].C_, -model[-1].scores_.mean(axis=0).max()


def main() -> None:
    """Print the best time, and the answer."""
    path, dtype, threads, repeats = sys.argv[1:]
    work = json.load(sys.stdin)
    x = np.fromfile(path, "<f4").reshape(-1, work["Width"]).astype(dtype)
    y, rows = np.array(work["Y"], dtype), work["Rows"]
    times = []
    with threadpool_limits(int(threads)):
        for _ in range(int(repeats)):
            model = estimator(work)
            start = time.perf_counter()
            model.fit(x[:rows], y[:rows])
            times.append(time.perf_counter() - start)
            if times[-1] > 8:  # long enough to be steady, and too long to repeat
                break
    l2, loss = outcome(work, model, x[rows:], y[rows:])
    print(json.dumps({"Seconds": min(times), "L2": float(l2), "Loss": float(loss)}))


if __name__ == "__main__":
    main()
