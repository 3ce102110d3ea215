"""What compiled code shares: the cache, and the products that add quads."""

import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse

from graphstore.models.binary_matrix import BinaryMatrix

_HELPER = """
from graphstore.kernels.compiled import helper

@helper
def step():
    return {}
"""
_KERNEL = """
from graphstore.kernels.compiled import kernel
from package.helpers import step

@kernel
def following(number):
    return number + step()
"""


def test_a_kernel_is_compiled_once_with_a_notice_and_again_if_its_helper_changes(tmp_path):
    def call():
        program = "from package.kernels import following; print(following(1))"
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        command = [sys.executable, "-c", program]
        ended = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )
        return int(ended.stdout), "Compiling the miner, once" in ended.stderr

    (package := tmp_path / "package").mkdir()
    (package / "kernels.py").write_text(_KERNEL)
    (package / "helpers.py").write_text(_HELPER.format(1))
    assert [call(), call()] == [(2, True), (2, False)]
    (package / "helpers.py").write_text(_HELPER.format(5))
    assert call() == (6, True)


@pytest.mark.parametrize("width", [1, 3, 4, 5, 13])
@pytest.mark.parametrize("shape", [(40, 25), (1, 1), (0, 3), (3, 0)])
def test_a_binary_matrix_gives_the_dense_products(shape, width):
    rng = np.random.default_rng(width)
    dense = (rng.random(shape) < 0.6).astype(np.int8)
    matrix = BinaryMatrix(sparse.csr_array(dense))
    slopes = rng.standard_normal((shape[1], width))
    units = rng.integers(-(1 << 55), 1 << 55, (shape[0], width))
    np.testing.assert_allclose(matrix.times(slopes), dense @ slopes, atol=1e-12)
    np.testing.assert_array_equal(matrix.transpose_times(units), dense.T @ units)
