"""Scores with update() and compute(). They know no model."""
