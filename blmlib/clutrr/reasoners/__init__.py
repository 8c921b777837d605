"""The networks that name a relation, from a story or from its graph.
`inputs` turns puzzles into their tensors.
"""
