"""How much faster blmlib is than the plain way to do the same thing.
Each result is a ratio, from contenders that take turns in one process.
"""
