"""Plotly figures of the tables in `report`."""
