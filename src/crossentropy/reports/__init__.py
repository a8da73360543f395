"""Plots and pages. Only `plot`, and the modules that write a page, import Matplotlib."""
