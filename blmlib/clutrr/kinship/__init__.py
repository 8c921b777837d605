"""Families, the rules of kinship, and the puzzles and stories that are made from them.
Puzzles are generated, read, written and audited here, with no model.
"""
