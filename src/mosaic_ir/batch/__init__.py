"""The resumable runner, its journal and its output folder."""
