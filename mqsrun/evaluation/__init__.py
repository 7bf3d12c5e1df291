"""Splitters, metrics, parameter search and statistical tests. Nothing here reads a file."""
