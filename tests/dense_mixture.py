"""The mixture by its formulas, on a dense matrix of all patterns. Numbers are the paper's."""

import numpy as np
from scipy.special import logit, logsumexp


def m_step(presence, posteriors, lambda_):
    """(17): the frequencies that the parameters stand for, as (clusters, patterns)."""
    sizes = posteriors.sum(axis=0)[:, None]
    eta0, eta = presence.mean(axis=0), posteriors.T @ presence / sizes
    threshold = lambda_ * len(presence) / sizes
    moved = np.abs(eta - eta0) > threshold * (1 + 1e-9)
    return np.where(moved, eta - np.sign(eta - eta0) * threshold, eta0)


def e_step(presence, frequencies, mixing, lambda_, weights=1.0, allowed=True):
    """The posteriors (11), the log ratios, and the objective (21). No pattern is in every graph."""
    eta0 = presence.mean(axis=0)
    present = weights * np.log(frequencies / eta0)
    absent = weights * np.log((1 - frequencies) / (1 - eta0))
    log_ratios = presence @ present.T + (1 - presence) @ absent.T
    joint = np.where(allowed, log_ratios + np.log(mixing), -np.inf)
    totals = logsumexp(joint, axis=1, keepdims=True)
    penalty = lambda_ * (weights * np.abs(logit(frequencies) - logit(eta0))).sum()
    return np.exp(joint - totals), log_ratios, totals.mean() - penalty
