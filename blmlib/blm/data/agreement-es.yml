# Spanish subject-verb agreement across attractors, with the matrices of agreement.yml.
# The lexicon and the substitutes are model-written for blmlib, and no noun serves two seeds. The seeds bear the names
# of the French ones, whose topics they follow, so that a lexical split holds out the same seeds in every language.
format: 1
lexicon: agreement-es.csv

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
  the_m_sg: el
  the_f_sg: la
  the_m_pl: los
  the_f_pl: las

  attractors_preposition_none: "{preposition} {np1}"
  attractors_preposition_*: "{preposition} {np1} de {np2}"
  attractors_and_none: "y {np1}"
  attractors_and_*: "{preposition} {np1} y {again_{preposition}} {np2}"
  again_* de: de              # "de" and "a" are repeated after "y"
  again_* a: a
  again_*: ""

  controller_and_none: pl     # "la lámpara y el escritorio" is a plural subject
  controller_*: "{subject_number}"
  right_for_sg: sg
  right_for_pl: pl
  wrong_for_sg: pl
  wrong_for_pl: sg
  count_none: 1
  count_*: 2

spelling:
  - ['\bde el ', 'del ']
  - ['\ba el ', 'al ']

substitution:
  slots: [subject, first]
  chosen: agreement-es.substitutes.csv

sets:
  standard:
    sizes: &sizes {I: 2304, II: 9600, III: 9600}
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
