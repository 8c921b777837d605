"""CLUTRR: kinship puzzles that test whether a model composes relations (Sinha et al. 2019).
`config` has the parameters of a run, `experiment` the run, and `results` reads its records.
"""

from blmlib._moved import keep_old_names

keep_old_names(__name__)
