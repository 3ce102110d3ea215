"""The discriminative latent class model of Joulin, Bach and Ponce (2010), and its relaxation.

N rows, P features, M classes, K latent classes, R blocks. docs/latent-class.md has the formulas.
"""
