# The model-written prompt for kinship puzzles. The question is what {relative} is to {person}.
format: 1
option:
  instruction: Read the story, and answer with one word for a relative.
  question: "Story: {story}\nQuestion: How is {relative} related to {person}?"
  reply: "Answer: {relative} is {person}'s"
  ending: .
letter:
  instruction: Read the story, and give the letter of the right answer.
  question: "Story: {story}\nQuestion: What is {relative} to {person}?\n{options}"
  reply: "Answer:"
