"""The sections of compare.py. Each public module has a `run(bench)`."""
