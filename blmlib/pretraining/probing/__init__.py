"""Probes: small networks that read grammar from a frozen encoder's vectors.
Some read words and trees, and others whole sentences.
"""
