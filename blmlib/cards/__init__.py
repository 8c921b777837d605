"""A model's report card: every test of the book that applies to it, in as much time as there is.
`tests` says what a card holds, `making` runs it as sweeps of the experiments, and `card` reads it.
"""
