"""Does an inference model notice word order? This is UnNatural Language Inference (Sinha et al. 2021).
Pairs are read, permuted and classified, beside controls that cannot know the order.
"""

from blmlib._moved import keep_old_names

keep_old_names(__name__)
