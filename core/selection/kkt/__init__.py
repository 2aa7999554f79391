"""The bilevel problem as one MILP, solved by HiGHS."""
