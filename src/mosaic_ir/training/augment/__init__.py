"""From a labelled frame to a training crop, as some other camera might have recorded it."""
