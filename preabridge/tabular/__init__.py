"""A file's rows and columns. `table.open_sheet` opens a file of any kind, and `data/readers` chooses its columns."""
