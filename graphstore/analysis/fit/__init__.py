"""A `fit` run: the mixture, on the stored tree."""
