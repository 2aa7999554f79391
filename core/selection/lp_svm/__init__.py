"""LP-SVM: the set whose SVM fits the training rows best."""
