"""DFS codes, the tree of patterns, and the kernels that grow it."""
