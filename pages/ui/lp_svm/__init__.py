"""The LP-SVM page's views."""
