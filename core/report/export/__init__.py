"""Files to take away: the HTML report, slides, spreadsheets and a command line."""
