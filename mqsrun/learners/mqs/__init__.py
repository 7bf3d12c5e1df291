"""Minimum query sets, and the trees that are built from them."""
