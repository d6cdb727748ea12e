"""Fetches the public data sets and converts them to what the recipes read. Imports no torch."""

from deadpan.training.data.fetching import fetch

__all__ = ["fetch"]
