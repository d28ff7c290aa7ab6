"""Write scikit-learn's answers for the tests of analysis/probe.

Run from the repository root: python reference/probe.py
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_val_predict
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

PENALTIES = [1000, 100, 10, 1]


def logistic(l2: float) -> Any:
    """Return a scaled logistic regression that runs to convergence."""
    return make_pipeline(StandardScaler(), LogisticRegression(C=1 / l2, tol=1e-10, max_iter=10_000))


def soft_predictions(x: np.ndarray, shares: np.ndarray, folds: np.ndarray, l2: float) -> np.ndarray:
    """Fit soft labels by repeating each row once per class, weighted by its share."""
    out = np.zeros_like(shares)
    classes = shares.shape[1]
    for train, test in LeaveOneGroupOut().split(x, groups=folds):
        scaler = StandardScaler().fit(x[train])
        rows = np.repeat(scaler.transform(x[train]), classes, axis=0)
        labels = np.tile(np.arange(classes), len(train))
        model = logistic(l2)[-1].fit(rows, labels, sample_weight=shares[train].ravel())
        out[test] = model.predict_proba(scaler.transform(x[test]))
    return out


def nested_predictions(x: np.ndarray, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Choose the ridge penalty inside each training set."""
    out = np.zeros_like(y)
    for train, test in LeaveOneGroupOut().split(x, groups=folds):
        search = GridSearchCV(
            make_pipeline(StandardScaler(), Ridge()),
            {"ridge__alpha": PENALTIES},
            cv=LeaveOneGroupOut(),
            scoring="neg_mean_squared_error",
        )
        out[test] = search.fit(x[train], y[train], groups=folds[train]).predict(x[test])
    return out


def leace(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Erase z from x by the whitening formula of Belrose and others (arXiv 2306.03819)."""
    centred = x - x.mean(axis=0)
    values, vectors = np.linalg.eigh(centred.T @ centred)
    kept = values > 1e-9
    whiten = vectors[:, kept] / np.sqrt(values[kept]) @ vectors[:, kept].T
    cross = whiten @ centred.T @ (z - z.mean(axis=0))
    return x - centred @ (np.linalg.pinv(whiten) @ cross @ np.linalg.pinv(cross, 1e-8) @ whiten).T


def case(rng: np.random.Generator, width: int) -> dict[str, Any]:
    """Make correlated features of very different scales, and every answer on them."""
    causes = rng.normal(size=(60, 4))
    x = causes @ rng.normal(size=(4, width)) + rng.normal(size=(60, width))
    x = np.round(x * rng.choice([4, 40, 400], width) + rng.choice([0, 3000], width))
    folds = np.arange(60) % 4
    x[:, 0] = 7  # constant
    x[:, 1] = np.where(folds == 0, x[:, 1], 0)  # constant in one training set
    scores = causes[:, :3] + 0.7 * rng.normal(size=(60, 3))
    numbers, three, two = (scores[:, :2] + 50).round(3), scores.argmax(axis=1), scores[:, 0] > 0.3
    shares = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)

    def held_out(model: Any, y: np.ndarray, method: str = "predict_proba") -> np.ndarray:
        return cross_val_predict(model, x, y, groups=folds, cv=LeaveOneGroupOut(), method=method)

    centroids, pca = NearestCentroid().fit(x[:, 2:], two).centroids_, PCA(3).fit(x)
    answers = {
        "X": x.astype(int),
        "Folds": folds,
        "Numbers": numbers,
        "Three": three,
        "Two": two,
        "Shares": shares,
        "Ridge": held_out(make_pipeline(StandardScaler(), Ridge(alpha=0.5)), numbers, "predict"),
        "Nested": nested_predictions(x, numbers, folds),
        "Binary": held_out(logistic(0.5), two),
        "Multinomial": held_out(logistic(3), three),
        "Soft": soft_predictions(x, shares, folds, 3),
        "Difference": centroids[1] - centroids[0],
        "Components": pca.transform(x),
        "Explained": pca.explained_variance_ratio_,
        "Erased": leace(x, np.eye(3)[three])[:3],
    }
    return {name: (a.round(6) if a.dtype == float else a).tolist() for name, a in answers.items()}


def main() -> None:
    """Write a case with more rows than features, and one with fewer."""
    rng = np.random.default_rng(0)
    text = json.dumps([case(rng, 9), case(rng, 90)], separators=(",", ":"))
    Path("analysis/probe/testdata/reference.json").write_text(text + "\n")


if __name__ == "__main__":
    main()
