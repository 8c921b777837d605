"""Whole sets of matrices: find one by name, split it, write it and audit it.
The shortcuts, which solve problems with no model, are here too.
"""
