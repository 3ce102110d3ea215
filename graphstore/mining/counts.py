"""Adding up the extensions that were counted on separate ranges of graphs."""

from collections.abc import Sequence

import numpy as np

from graphstore.kernels.compiled import kernel
from graphstore.mining.records import COUNT


def add_counts(parts: Sequence[np.ndarray]) -> np.ndarray:
    """Merge sorted lists of COUNT records into one."""
    if len(parts) == 1:
        return parts[0]
    left, right = add_counts(parts[: len(parts) // 2]), add_counts(parts[len(parts) // 2 :])
    merged = np.empty(len(left) + len(right), COUNT)
    return merged[: _merge(left, right, merged)]


@kernel
def _merge(left: np.ndarray, right: np.ndarray, merged: np.ndarray) -> int:
    i = j = length = 0
    while i < len(left) or j < len(right):
        if i == len(left) or j == len(right):
            order = 1 if i == len(left) else -1
        elif left[i]["step"] != right[j]["step"]:
            order = left[i]["step"] - right[j]["step"]
        else:
            order = left[i]["key"] - right[j]["key"]
        merged[length] = left[i] if order <= 0 else right[j]
        if order == 0:
            merged[length]["support"] += right[j]["support"]
            merged[length]["embeddings"] += right[j]["embeddings"]
        i += order <= 0
        j += order >= 0
        length += 1
    return length
