"""A `train` run: the supervised latent class model, on the stored tree."""
