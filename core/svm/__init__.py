"""The compiled SVM solvers, and the CVXPY reference that checks them."""
