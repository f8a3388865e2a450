"""Runs topick and its peers on the same data. See docs/benchmark.md."""
