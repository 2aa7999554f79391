"""How good a model is, and how far that can be trusted.

A *capacity* is a limit on a set of attributes: a count or, if costs differ, a number of cost units
(see `selection/rules.py`).
"""
