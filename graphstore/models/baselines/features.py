"""Graphs as vectors: Laplacian spectra, Morgan fingerprints and k-mers."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer

from graphstore.errors import import_extra
from graphstore.graphs.graph import Graph

MORGAN_RADIUS, MORGAN_BITS = 2, 2048
KMER_LENGTH = 6


def laplacian_spectra(graphs: Sequence[Graph]) -> np.ndarray:
    """(graphs, most vertices): the eigenvalues of D - A, falling, padded with zeros."""
    spectra = np.zeros((len(graphs), max(1, *(len(graph.vertex_labels) for graph in graphs))))
    for spectrum, graph in zip(spectra, graphs, strict=True):
        size = len(graph.vertex_labels)
        laplacian = np.zeros((size, size))
        for source, target, _ in graph.edges:
            laplacian[source, target] = laplacian[target, source] = -1
        np.fill_diagonal(laplacian, -laplacian.sum(axis=1))
        spectrum[:size] = np.linalg.eigvalsh(laplacian)[::-1]
    return spectra


def morgan_fingerprints(smiles: Sequence[str]) -> csr_array:
    """(molecules, bits), of 0 and 1. A molecule that RDKit rejects has no bit set."""
    chem, generators = (
        import_extra(f"rdkit.Chem{module}", "chem", "A Morgan fingerprint")
        for module in ("", ".rdFingerprintGenerator")
    )
    generator = generators.GetMorganGenerator(radius=MORGAN_RADIUS, fpSize=MORGAN_BITS)
    with chem.rdBase.BlockLogs():
        molecules = (chem.MolFromSmiles(text) or chem.Mol() for text in smiles)
        bits = [np.flatnonzero(generator.GetFingerprintAsNumPy(mol)) for mol in molecules]
    starts = np.cumsum([0, *map(len, bits)], dtype=np.int32)
    columns = np.concatenate(bits, dtype=np.int32)
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(bits), MORGAN_BITS))


def kmer_counts(sequences: Sequence[str]) -> csr_array:
    """(sequences, k-mers). Case is ignored, and T is U. One sequence must be long enough."""
    counter = CountVectorizer(analyzer="char", ngram_range=(KMER_LENGTH, KMER_LENGTH), dtype=float)
    return csr_array(counter.fit_transform(text.upper().replace("T", "U") for text in sequences))


def tanimoto(bits: csr_array) -> np.ndarray:
    dense = bits.astype(np.float32).toarray()
    shared = (dense @ dense.T).astype(float)
    counts = shared.diagonal()
    return shared / np.maximum(counts[:, None] + counts - shared, 1)
