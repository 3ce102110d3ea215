"""A finished run as a linear function of the patterns that a graph holds."""

from typing import Any, NamedTuple

import numpy as np


class LinearModel(NamedTuple):
    """A cluster's log ratio adds `present` for the patterns in a graph, and `absent` for the rest.

    The posteriors are the softmax of the log ratios plus `log_prior`.
    """

    pattern_ids: np.ndarray  # (k,) in an order that does not depend on the ids
    present: np.ndarray  # (k, c)
    absent: np.ndarray  # (k, c)
    log_prior: np.ndarray  # (c,)

    def log_ratios(self, presence: Any) -> np.ndarray:
        """(n, c), from a dense or sparse (n, k) matrix of zeros and ones."""
        return np.asarray(presence @ (self.present - self.absent) + self.absent.sum(axis=0))

    def posteriors(self, presence: Any) -> np.ndarray:
        joint = self.log_ratios(presence) + self.log_prior
        joint = np.exp(joint - joint.max(axis=1, keepdims=True))
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))
