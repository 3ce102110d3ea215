"""Other ways to cluster graphs, for comparison."""
