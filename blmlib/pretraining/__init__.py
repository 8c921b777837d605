"""Word order in pre-training: shuffled corpora, fine-tuning and probes (Sinha et al. 2021)."""
