"""The Python API: a store, its datasets and their runs."""
