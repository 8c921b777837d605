# The model-written prompt for inference pairs. A class that has no word under names is called by its own name.
format: 1
names: {entailment: "Yes", neutral: "Maybe", contradiction: "No", not_entailment: "No"}
option:
  question: "Premise: {premise}\nHypothesis: {hypothesis}\nIf the premise is true, is the hypothesis true? Yes, No or Maybe?"
  reply: "Answer:"
letter:
  question: "Premise: {premise}\nHypothesis: {hypothesis}\nIf the premise is true, is the hypothesis true?\n{options}"
  reply: "Answer:"
