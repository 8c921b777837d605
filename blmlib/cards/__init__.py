"""A model's report card: those of a fixed set of tests that apply to it, in as much time as there is.
`tests` says what a card holds, `making` runs it as sweeps of the experiments, and `card` reads it.
"""
