"""Checking, copying, upgrading and deleting from a store."""
