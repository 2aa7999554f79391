"""Chart tables, Plotly figures, sentences and the HTML report."""
