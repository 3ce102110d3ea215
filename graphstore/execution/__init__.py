"""Where the work on ranges of graphs runs. Never touches the store."""
