"""First memberships for EM: N x K arrays with rows on the simplex. A column may be all 0."""

from typing import Literal, get_args

import numpy as np

from graphstore.errors import OptionError
from graphstore.models.latent.features import Centred, Features, as_matrix
from graphstore.models.latent.hat import hat_with_degrees
from graphstore.models.latent.labels import check_labels
from graphstore.models.latent.options import check_choice, check_count
from graphstore.models.latent.relaxation import (
    BALANCED,
    PUBLISHED,
    Relaxation,
    cluster,
    solve_and_round,
    supervised_quadratic,
)

SupervisedStart = Literal["per_class", "published", "random"]


def relaxation_start(
    features: Features, clusters: int, rng: np.random.Generator, *, published: bool = False
) -> np.ndarray:
    """Cluster the rows by the relaxation: balanced independent descents, or as published."""
    check_count("The number of clusters", clusters)
    options = PUBLISHED if published else BALANCED
    return cluster(options.hat(Centred(features), clusters, rng), clusters, options, rng)


def supervised_start(
    features: Features,
    labels: np.ndarray,
    latent_classes: int,
    rng: np.random.Generator,
    *,
    kind: SupervisedStart = "per_class",
    options: Relaxation | None = None,
) -> np.ndarray:
    """Memberships for the supervised model. `labels` holds class numbers, which may have gaps."""
    check_choice("The start", kind, get_args(SupervisedStart))
    matrix = as_matrix(features)
    labels = check_labels(labels, matrix.shape[0])
    shares = share_latent_classes(np.bincount(labels), latent_classes)
    if kind == "per_class":
        return _per_class_start(matrix, labels, shares, options or BALANCED, rng)
    if kind == "random":
        return rng.dirichlet(np.ones(latent_classes), len(labels))
    options = options or PUBLISHED
    quadratic = supervised_quadratic(options.hat(Centred(matrix), latent_classes, rng), labels)
    return solve_and_round(quadratic, (len(labels), latent_classes), options, rng)


def share_latent_classes(sizes: np.ndarray, latent_classes: int) -> np.ndarray:
    """Deal K latent classes to the classes in turn, largest first, never more than one a row."""
    check_count("The number of latent classes", latent_classes)
    classes, rows = np.count_nonzero(sizes), sizes.sum()
    if not classes <= latent_classes <= rows:
        raise OptionError(
            f"The number of latent classes is {latent_classes}, but every class needs one and "
            f"every latent class needs a row: choose from {classes} (the classes) "
            f"to {rows} (the rows)."
        )
    shares = np.zeros(len(sizes), dtype=np.int64)
    by_size = np.argsort(-sizes, kind="stable")
    while left := latent_classes - shares.sum():
        shares[by_size[shares[by_size] < sizes[by_size]][:left]] += 1
    return shares


def _per_class_start(
    matrix: Features,
    labels: np.ndarray,
    shares: np.ndarray,
    options: Relaxation,
    rng: np.random.Generator,
) -> np.ndarray:
    """Cluster each class alone, as the supervised quadratic barely rewards splitting one."""
    memberships = np.zeros((len(labels), shares.sum()))
    for label in np.flatnonzero(shares):
        rows = np.flatnonzero(labels == label)
        first, share = shares[:label].sum(), int(shares[label])
        spectrum = options.spectrum(Centred(matrix[rows]), share, rng)
        hat = hat_with_degrees(spectrum, options.degrees or min(share, spectrum.rank / 2))
        memberships[rows, first : first + share] = cluster(hat, share, options, rng)
    return memberships
