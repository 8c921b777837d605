"""A transformer that writes a proof before its answer (Gontier et al. 2020).
A strict checker judges what it writes.
"""
