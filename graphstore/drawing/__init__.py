"""Graphs and patterns as SVG."""
