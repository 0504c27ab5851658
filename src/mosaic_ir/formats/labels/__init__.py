"""Label files, read and written. Where they lie in a data set is the business of `datasets`."""
