format: 1
child: ["{A} raised {B}, and is proud of {him B}."]
grandchild: ["{A} is a grandparent of {B}."]
