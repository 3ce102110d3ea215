"""Going on from a run: the user's own columns, subsets, and how two runs differ."""
