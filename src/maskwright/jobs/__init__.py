"""Runs from file to file that resume after an interruption."""
