"""Whether a model still holds: its review by segment, and its check on a later file.

A *segment* is the customers in one bin of a column. Its *expected* churn is the mean of their
risks, and the model *misses* it by the difference between that and their actual churn. The
*baseline* is the record, saved with the model, of how it did on its own table.
"""
