"""The estimator contract, as checks that run on any method."""
