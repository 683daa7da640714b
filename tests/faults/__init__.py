"""Fail anywhere, run the same command again, get the same bytes.

BLINE_TORTURE=1 makes the campaigns long, and BLINE_SEED=N changes their samples. `pytest -s` shows counts.
"""
