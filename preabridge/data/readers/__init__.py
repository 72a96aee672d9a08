"""From a source to a data set's fields, in one pass.

`formats.py` finds the files, `tables.py` reads the columns that `choice.py` chooses, and `assemble.py` joins the tables
and has `sense.py` check them.
"""
