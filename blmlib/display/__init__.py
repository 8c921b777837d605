"""What a reader sees: prose, tables and figures in a notebook.
The same can be saved in the forms that a paper needs.
"""
