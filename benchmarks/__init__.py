"""Timings beside the fastest peers, and studies of accuracy. Run `python -m benchmarks --help`."""
