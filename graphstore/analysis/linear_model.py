"""A finished run as a linear function of the patterns that a graph holds."""

from typing import NamedTuple

import numpy as np


class LinearModel(NamedTuple):
    """A cluster's log ratio adds `present` for the patterns in a graph, and `absent` for the rest.

    The posteriors are the softmax of the log ratios plus `log_prior`.
    """

    pattern_ids: np.ndarray  # (k,) in an order that does not depend on the ids
    present: np.ndarray  # (k, c)
    absent: np.ndarray  # (k, c)
    log_prior: np.ndarray  # (c,)
