"""Reading and writing text: files, tables, corpora, downloads and splits.
Nothing here needs a model.
"""
