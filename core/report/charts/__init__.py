"""Plotly figures of the tables that `report.text` makes."""
