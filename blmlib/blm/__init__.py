"""Blackbird Language Matrices: read, generate and audit problems, and train systems that solve them.
`problems` is the data, `config` the parameters of a run, and `experiment` the run.
"""

from blmlib._moved import keep_old_names

keep_old_names(__name__)
