# Two English alternations that look alike. A causative verb loses its agent ("the gate opened"), and an object-drop
# verb its patient ("the artist painted"). The matrices are our own, after the Italian ones of Nastase et al. (2024).
# The lexicon is model-written for blmlib. Each row has one verb of each class.
format: 1
lexicon: causative-drop.csv

features:
  verb_class: [causative, drop]
  frame: [intransitive, transitive, passive, short_passive, active_by]
  roles: [right, swapped]             # swapped puts the agent where the patient belongs, and the reverse
  ending: [by, plain, none]           # by is a phrase with "by" that names no agent

phrases:
  sentence: "{{frame}} {ending_{ending}}."
  transitive: "{A} {past} {P}"
  passive: "{short_passive} by {A}"
  short_passive: "{P} was {{verb_class}_participle}"
  intransitive: "{stays_{verb_class}} {past}"
  active_by: "{intransitive} by {goes_{verb_class}}"
  stays_causative: "{P}"
  stays_drop: "{A}"
  goes_causative: "{A}"
  goes_drop: "{P}"

  A: "the {{verb_class}_{agent_{roles}}}"
  P: "the {{verb_class}_{patient_{roles}}}"
  agent_right: agent
  agent_swapped: patient
  patient_right: patient
  patient_swapped: agent
  past: "{{verb_class}_past}"
  ending_none: ""
  ending_*: "{{verb_class}_{ending}}"

spelling:
  - [' \.$', '.']                    # no ending

substitution:
  slots: [causative_agent, drop_agent, causative_patient, drop_patient]
  chosen: causative-drop.substitutes.csv

sets:
  causative:
    sizes: &sizes {II: 2400, III: 2400}
    constant: {verb_class: [causative]}
    rows: &rows
      - {frame: transitive, ending: plain}
      - {frame: transitive}
      - {frame: passive, ending: plain}
      - {frame: passive}
      - {frame: short_passive, ending: plain}
      - {frame: short_passive}
      - {ending: plain}
      - {}
    crossed:
      - &roles [{label: Swapped, set: {roles: swapped}}]
      - &frames
        - {label: Passive, set: {frame: passive, ending: none}}
        - {label: Transitive, set: {frame: transitive, ending: none}}
        - {label: ActiveBy, set: {frame: active_by, ending: none}}

  object-drop:
    sizes: *sizes
    constant: {verb_class: [drop]}
    rows: *rows
    crossed: [*roles, *frames]

  context-proof:                      # both classes mixed, and every candidate with a verb of each
    sizes: *sizes
    constant: {verb_class: [causative, drop]}
    rows: *rows
    crossed: [[{label: Class, set: {verb_class: other}}], *roles, *frames]
