"""Labelled data in its native layouts."""
