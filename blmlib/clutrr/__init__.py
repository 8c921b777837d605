"""CLUTRR: kinship puzzles that test whether a model composes relations (Sinha et al. 2019)."""
