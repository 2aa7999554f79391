"""Find the few columns of a customer table that predict churn, with a proof."""
