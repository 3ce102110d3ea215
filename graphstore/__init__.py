"""Cluster labelled graphs and see the substructures that define each cluster."""
