"""Overlapping views into one wide pair."""
