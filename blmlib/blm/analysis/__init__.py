"""What the records of many runs show: scores, errors, masking and verdicts on the paper's claims.
The explorer does the same by hand for one run.
"""
