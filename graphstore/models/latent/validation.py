"""Stratified samples and folds, and the figures of held-out predictions."""

from typing import Any

import numpy as np
from sklearn import metrics

NEVER_HELD_OUT = -1
_FALSE_POSITIVE_RATES = (0.01, 0.05, 0.2)


def stratified_sample(labels: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
    """About `size` rows, in rising order, from those whose label is not negative."""
    share = min(1, size / np.count_nonzero(labels >= 0))
    classes = (np.flatnonzero(labels == label) for label in range(labels.max() + 1))
    taken = [rng.permutation(rows)[: max(2, round(share * len(rows)))] for rows in classes]
    return np.sort(np.concatenate(taken))


def deal_folds(labels: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """The fold that holds out each row. The only row of a class stays in training."""
    fold_of = np.full(len(labels), NEVER_HELD_OUT)
    if folds:
        rows = rng.permutation(np.flatnonzero(np.bincount(labels)[labels] > 1))
        fold_of[rows[np.argsort(labels[rows], kind="stable")]] = np.arange(len(rows)) % folds
    return fold_of


def held_out_figures(
    labels: np.ndarray, probabilities: np.ndarray, names: list[str]
) -> dict[str, Any]:
    """From every fold's predictions together. A class's ROC sets it against all the others."""
    predicted = probabilities.argmax(axis=1)
    rows: list[dict[str, Any]] = [
        {"class": names[label]}
        | _class_figures(labels == label, predicted == label, probabilities[:, label])
        for label in np.unique(labels)
    ]
    return {
        "held_out_accuracy": float(np.mean(predicted == labels)),
        "largest_class_share": float(np.bincount(labels).max() / len(labels)),
        "held_out_balanced_accuracy": float(np.mean([row["recall"] for row in rows])),
        "held_out_roc_auc": float(np.mean([row["roc_auc"] for row in rows])),
        "held_out_classes": rows,
    }


def _class_figures(actual: np.ndarray, predicted: np.ndarray, scores: np.ndarray) -> dict[str, Any]:
    false, true, _ = metrics.roc_curve(actual, scores, drop_intermediate=False)
    curve = {f"tpr_at_fpr_{at}": float(true[false <= at].max()) for at in _FALSE_POSITIVE_RATES}
    return {
        "graphs": int(actual.sum()),
        "precision": float(actual[predicted].mean()) if predicted.any() else None,
        "recall": float(predicted[actual].mean()),
        "roc_auc": float(metrics.auc(false, true)),
    } | curve
