"""Timings, as ratios of medians from one interleaved run. `python -m benchmarks [GROUP...]` prints them."""
