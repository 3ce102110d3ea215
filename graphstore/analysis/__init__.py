"""Import, mine, fit and query: the one layer that joins those below it."""
