"""The systems that solve a matrix from its sentences' vectors.
Each has a network and a loss, and a trained one can be looked into.
"""
