"""What leaves the product: the HTML report, spreadsheets, SQL and a command line."""
