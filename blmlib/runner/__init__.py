"""Execute notebooks: one at a time, as a sweep, as a user's report, or as the whole book.
This folder knows notebooks and their parameters, and no linguistics.
"""
