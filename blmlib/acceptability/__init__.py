"""Does a language model prefer the grammatical sentence of a minimal pair?
It is asked about whole sentences, at shifted positions, and about a verb in a gap.
"""
