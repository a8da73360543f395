"""Plots of the library's results.

Each function draws on `ax`, or on a new figure if there is none, and returns the axes. Colours are Okabe and
Ito's, and lines differ in pattern too. Names are shown as they were typed, cut short if they are long.
"""

from crossentropy.reports.plot.balance import budget
from crossentropy.reports.plot.calibration import reliability
from crossentropy.reports.plot.circles import diagram
from crossentropy.reports.plot.columns import coefficients, ranking
from crossentropy.reports.plot.training import history
from crossentropy.reports.plot.wiring import network

__all__ = ["budget", "coefficients", "diagram", "history", "network", "ranking", "reliability"]
