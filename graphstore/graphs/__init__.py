"""The labelled graph, and many graphs packed into flat arrays."""
