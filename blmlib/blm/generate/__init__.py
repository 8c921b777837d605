"""Matrices from a template and a lexicon.
A template gives abstract patterns, and a small grammar turns each into sentences.
"""
