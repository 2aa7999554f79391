"""The bilevel selector: the set whose SVM scores best on validation rows."""
