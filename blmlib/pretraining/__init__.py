"""Does word order matter in pre-training (Sinha et al. 2021)?
Small models are trained on shuffled corpora, and are then fine-tuned and probed.
"""

from blmlib._moved import keep_old_names

keep_old_names(__name__)
