"""Worked examples. Each lesson is one module, whose `lesson` yields its paragraphs, figures and pictures."""
