"""Whole programs that the chapters show and run. Not public."""
