"""The sections of a report, each described once for the dashboard, the HTML file and the slides."""
