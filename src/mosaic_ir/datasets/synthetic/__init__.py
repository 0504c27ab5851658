"""Scenes that are rendered or cut, so that their labels are exact."""
