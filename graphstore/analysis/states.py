"""A start's state as bytes: named arrays in NumPy's .npz format, never a pickle."""

import io
import zipfile

import numpy as np

from graphstore.errors import StoreError

_ENTRIES = slice(-12, -10)  # where a zip file's last record counts them


def encode_state(arrays: dict[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)  # type: ignore[arg-type]
    return buffer.getvalue()


def decode_state(state: bytes) -> dict[str, np.ndarray]:
    try:
        with np.load(io.BytesIO(state), allow_pickle=False) as arrays:
            # NumPy skips the checksum of an array whose damaged header makes it shorter.
            if arrays.zip.testzip() or len(arrays) != int.from_bytes(state[_ENTRIES], "little"):
                raise zipfile.BadZipFile
            return dict(arrays)
    except (zipfile.BadZipFile, ValueError, EOFError, OSError, RuntimeError) as error:
        raise StoreError(
            "A run's saved state is damaged. Restore the store from a backup."
        ) from error
