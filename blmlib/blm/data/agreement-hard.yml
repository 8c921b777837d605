# French agreement in which articles, endings and places do not tell which noun is which. Each sentence also names who
# says it, before the subject, before the verb or at the end, and those nouns have numbers of their own.
# The lexicon and the substitutes are model-written for blmlib, so as to make sense in every combination of numbers.
# No noun serves two seeds. A solver that knew the speakers' nouns could subtract their articles from the count.
format: 1
lexicon: agreement-hard.csv

features:
  subject_number: [sg, pl]
  attractor1_number: [sg, pl]
  attractor2_number: [sg, pl]   # it is never absent, which the length of a sentence would show
  agreement: [right, wrong]

derived:
  verb_number: "{{agreement}_for_{subject_number}}"

phrases:
  sentence: "{opening} {np0} {preposition} {np1} de {np2}, {aside}, {verb_{verb_number}}, {closing}."
  np0: "{the_{subject_gender}_{subject_number}} {subject_{subject_number}}"
  np1: "{the_{first_gender}_{attractor1_number}} {first_{attractor1_number}}"
  np2: "{the_{second_gender}_{attractor2_number}} {second_{attractor2_number}}"
  the_m_sg: le
  the_f_sg: la
  the_*_pl: les
  right_for_sg: sg
  right_for_pl: pl
  wrong_for_sg: pl
  wrong_for_pl: sg

spelling:                       # * marks a word that blocks elision, as *hutte
  - [', ,', '']                 # no aside
  - [', \.', '.']               # no closing
  - ['\b(?:le|la) (?=(?i:[aeiouhàâéèêîôœ]))', "l'"]
  - ['\bde le ', 'du ']
  - ['\bde les ', 'des ']
  - ['\bà le ', 'au ']
  - ['\bà les ', 'aux ']
  - ['\*', '']

substitution:
  slots: [subject, first, second]
  chosen: agreement-hard.substitutes.csv

sets:
  standard:
    sizes: {I: 4800, II: 4800, III: 4800}
    rows: 8
    paces: {subject_number: [1, 2, 3, 4], attractor1_number: [1, 2, 3, 4], attractor2_number: [1, 2, 3, 4]}
    crossed:
      - [{label: WNS, set: {subject_number: other}}]
      - [{label: WN1, set: {attractor1_number: other}}]
      - [{label: WN2, set: {attractor2_number: other}}]
      - [{label: AE, set: {agreement: wrong}}]
