"""Everything that does not draw a page. Never imports Streamlit."""
