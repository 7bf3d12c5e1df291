"""Measurements of speed and memory. `python -m benchmarks` takes the main ones in one run."""
