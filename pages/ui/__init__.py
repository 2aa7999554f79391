"""The visit, the widgets and the views that pages are made of."""
