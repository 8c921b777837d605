format: 1
rules: [[child, child, grandchild]]
