"""Expected failures. Every message gives the cause and, where there is one, the remedy."""

import importlib
from types import ModuleType


class GraphstoreError(Exception):
    """The base of every error that graphstore raises on purpose."""


class InputError(GraphstoreError, ValueError):
    """A file or graph cannot be read as given."""


class OptionError(GraphstoreError, ValueError):
    """An option is out of range, or does not suit the data."""


class NotFoundError(GraphstoreError, LookupError):
    """No such store, dataset, run, cluster, graph or pattern, or the name is ambiguous."""


class StoreError(GraphstoreError):
    """The store cannot be opened, read or written."""


class LimitError(GraphstoreError):
    """The work asked for is past a stated limit."""


class DaskError(GraphstoreError):
    """The Dask scheduler or its workers cannot be reached or used."""


class MissingExtraError(GraphstoreError, ImportError):
    """An optional dependency is not installed."""


class GraphstoreWarning(UserWarning):
    """A result that stands, but that the user may want to improve."""


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        # The name graphstore on PyPI belongs to another project, so the hint uses a path.
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra: "
            f"run pip install '.[{extra}]' in the graphstore checkout."
        ) from error
