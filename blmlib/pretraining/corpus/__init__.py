"""A corpus on its way to a model: read, shuffled, tokenised and masked.
It is streamed, and what takes long is kept in the cache.
"""
