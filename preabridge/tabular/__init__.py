"""A file's rows and columns, through pandas. It knows nothing of ratings."""
