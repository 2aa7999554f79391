"""The dashboard's peer: a Streamlit page with one slider, three small charts and no work."""

import plotly.graph_objects as go
import streamlit as st

value = st.sidebar.select_slider("Slider", range(40), 20, key="c2")
for place, key in zip([*st.columns(2), st], ("accuracy", "weights", "membership"), strict=True):
    figure = go.Figure(go.Scatter(x=[0, 1, 2], y=[0, value, 1]), layout={"height": 290})
    place.plotly_chart(figure, key=key)
