"""What every study shares on the way from parameters to a score.
A config names a run, a run writes a record, and records are grouped into cells.
"""
