"""The version, which the build and every stored run also read."""

__version__ = "0.1.0"
