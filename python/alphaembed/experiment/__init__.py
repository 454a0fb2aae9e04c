"""The paper's experiment: count, train, sweep, and report."""
