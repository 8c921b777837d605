"""Blackbird Language Matrices: read, generate and audit problems, and train systems that solve them."""
