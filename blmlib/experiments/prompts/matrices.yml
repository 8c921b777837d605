# The model-written prompt for matrices. {context} is the numbered sentences, and {next} the number after the last.
format: 1
option:
  instruction: The sentences of each list follow a pattern. Write the sentence that comes next.
  question: "{context}"
  reply: "{next}."
  ending: .
letter:
  instruction: The numbered sentences follow a pattern. Give the letter of the candidate that comes next.
  question: "Sentences:\n{context}\n\nCandidates:\n{options}"
  reply: "Answer:"
