"""Matrices from files, in the authors' layouts and in a user's.
The error labels of every release are brought to those of the paper.
"""
