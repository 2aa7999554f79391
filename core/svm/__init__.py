"""The compiled SVM solver and its CVXPY reference."""
