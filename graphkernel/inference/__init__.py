"""Best labellings and marginals from arrays of scores. Internal: users reach it through the estimators."""
