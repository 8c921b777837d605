"""Text on its way in and out: files, tables, corpora, downloads and splits.
Nothing here needs a model.
"""
