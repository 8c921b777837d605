# The sixteen rules of CLUTRR (Sinha et al. 2019). [a, b, c] reads: x's a's b is x's c.
format: 1
rules:
  - [child, child, grandchild]
  - [spouse, grandchild, grandchild]
  - [grandchild, sibling, grandchild]
  - [parent, parent, grandparent]
  - [sibling, grandparent, grandparent]
  - [child, sibling, child]
  - [spouse, child, child]
  - [sibling, parent, parent]
  - [sibling, sibling, sibling]
  - [parent, child, sibling]
  - [child, spouse, child-in-law]
  - [spouse, parent, parent-in-law]
  - [sibling, child, nephew/niece]
  - [parent, sibling, uncle/aunt]
# These forget that a child has two parents: your son's grandmother may be your mother-in-law.
# The solver uses them, since the released labels do. The generator does not.
guesses:
  - [child, grandparent, parent]
  - [child, uncle/aunt, sibling]
