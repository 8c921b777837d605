"""Language models: find and load one, and embed, score or fine-tune with it.
The one training loop and the cache of vectors are here too.
"""
