"""For models that run elsewhere: any study's items as questions to take away, and their answers taken back.
`items` makes the questions, `exporting` writes them, `answers` reads the replies, and `marking` scores them.
"""
