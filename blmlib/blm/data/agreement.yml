# French subject-verb agreement across attractors, after An et al. (2023).
# The lexicon and the word list are model-written for blmlib.
format: 1
lexicon: agreement.csv

features:                     # a feature's first value is its default
  subject_number: [sg, pl]
  attractor1_number: [sg, pl]
  attractor2_number: [none, sg, pl]
  clause: [main, completive, relative]
  link: [preposition, and]    # what stands before the last attractor
  agreement: [right, wrong]

derived:
  attractor_count: "{count_{attractor2_number}}"
  verb_number: "{{agreement}_for_{controller_{link}_{attractor2_number}}}"

phrases:
  sentence: "{before_{clause}} {np0} {attractors_{link}_{attractor2_number}} {after_{clause}} {verb_{verb_number}}."
  before_completive: "{introduction} que"
  before_*: ""
  after_relative: "{relative}"
  after_*: ""

  np0: "{the_{subject_gender}_{subject_number}} {subject_{subject_number}}"
  np1: "{the_{first_gender}_{attractor1_number}} {first_{attractor1_number}}"
  np2: "{the_{second_gender}_{attractor2_number}} {second_{attractor2_number}}"
  the_m_sg: le
  the_f_sg: la
  the_m_pl: les
  the_f_pl: les

  attractors_preposition_none: "{preposition1} {np1}"
  attractors_preposition_*: "{preposition1} {np1} {preposition2} {np2}"
  attractors_and_none: "et {np1}"
  attractors_and_*: "{preposition1} {np1} et {again_{preposition1}} {np2}"
  again_de: de                # French repeats "de" and "à" after "et"
  again_* de: de
  again_à: à
  again_*: ""

  controller_and_none: pl     # "le vase et l'étagère" is a plural subject
  controller_*: "{subject_number}"
  right_for_sg: sg
  right_for_pl: pl
  wrong_for_sg: pl
  wrong_for_pl: sg
  count_none: 1
  count_*: 2

spelling:                     # regular expressions, in order; * marks a word that blocks elision, as *hibou
  - ['\b(?:le|la) (?=(?i:[aeiouhàâéèêîôœ]))', "l'"]
  - ['\b(d|qu)e (?=(?i:[aeiouhàâéèêîôœ]))', '\1''']
  - ['\bde le ', 'du ']
  - ['\bde les ', 'des ']
  - ['\bà le ', 'au ']
  - ['\bà les ', 'aux ']
  - ['\*', '']

substitution:
  model: FacebookAI/xlm-roberta-base
  words: french_nouns.csv
  slots: [subject, first, second]
  keep: [gender, kind]
  per_slot: 2
  chosen: agreement.substitutes.csv

sets:
  standard:
    sizes: &sizes {I: 2304, II: 38400, III: 38400}
    rows: 8
    constant: &clauses {clause: [main, completive, relative]}
    paces: {subject_number: [1], attractor1_number: [2], attractor2_number: [4]}
    wrong:
      - {label: Coord, set: {link: and}}
      - {label: AE, set: {agreement: wrong}}
      - {label: WN1, set: {attractor1_number: other}}
      - {label: WNA, when: {attractor2_number: [sg, pl]}, set: {attractor2_number: none}}
      - {label: WN2, when: {attractor2_number: [sg]}, set: {attractor2_number: pl}}
      - {label: WN2, when: {attractor2_number: [pl]}, set: {attractor2_number: sg}}
      # The answer has no second attractor: WNA keeps that of rows 1-4, and WN2 has it in the number no row shows.
      - {label: WNA, when: {attractor2_number: [none]}, set: {attractor2_number: other}}
      - {label: WN2, when: {attractor2_number: [none]}, set: {attractor2_number: unused}}

  context-proof:
    sizes: *sizes
    rows: 8
    constant: *clauses
    # With paces 1, 2 and 4 alone, every feature of the answer differs from row 1. Pace 3 ends that.
    paces: {subject_number: [1, 2, 3, 4], attractor1_number: [1, 2, 3, 4], attractor2_number: [1, 2, 3, 4]}
    crossed:
      - - {label: WNS, set: {subject_number: other}}
      - - {label: WN1, set: {attractor1_number: other}}
      - - {label: WNA, when: {attractor2_number: [sg, pl]}, set: {attractor2_number: none}}
        - {label: WNA, when: {attractor2_number: [none]}, set: {attractor2_number: sg}}
        - {label: WNA, when: {attractor2_number: [none]}, set: {attractor2_number: pl}}
        - {label: WN2, when: {attractor2_number: [sg]}, set: {attractor2_number: pl}}
        - {label: WN2, when: {attractor2_number: [pl]}, set: {attractor2_number: sg}}
      - - {label: AE, set: {agreement: wrong}}
