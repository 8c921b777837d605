# The Italian causative/inchoative alternation. The lexicon and the word list are model-written.
format: 1
lexicon: causative.csv

features:
  frame: [inchoative, causative, passive, by_agent, agent_alone, swapped]
  number: [sg, pl]                 # of the patient
  participle: [agrees, disagrees]

phrases:
  sentence: "{{frame}} {where}."
  causative: "{agent_np} ha {stem}o {patient_np}"
  passive: "{patient_np} {is_{number}} stat{ending} {stem}{ending} da {agent_np}"
  inchoative: "{patient_np} si {is_{number}} {stem}{ending}"
  by_agent: "{inchoative} da {agent_np}"
  agent_alone: "{agent_np} si è {stem}{{agent_gender}_sg}"
  swapped: "{patient_np} {has_{number}} {stem}o {agent_np}"

  agent_np: "{the_{agent_gender}_sg} {agent_sg}"
  patient_np: "{the_{patient_gender}_{number}} {patient_{number}}"
  where: "{preposition} {the_{place_gender}_sg} {place_sg}"
  the_m_sg: il
  the_f_sg: la
  the_m_pl: i
  the_f_pl: le
  is_sg: è
  is_pl: sono
  has_sg: ha
  has_pl: hanno

  ending: "{{{participle}_{patient_gender}}_{number}}"
  agrees_m: m
  agrees_f: f
  disagrees_m: f
  disagrees_f: m
  m_sg: o
  f_sg: a
  m_pl: i
  f_pl: e

spelling:
  # The article depends on the next sound ...
  - ['\bil (?=s[^aeiou]|z|gn|ps)', 'lo ']
  - ['\bi (?=s[^aeiou]|z|gn|ps|[aeiou])', 'gli ']
  - ['\b(il|la) (?=[aeiou])', "l'"]
  # ... and then fuses with a preposition: in + la = nella.
  - ['\bin (?=(il|lo|la|i|gli|le) |l'')', 'ne ']
  - ['\b(a|da|ne|su) il ', '\1l ']
  - ['\b(a|da|ne|su) (lo |la |le |l'')', '\1l\2']
  - ['\b(a|da|ne|su) (i |gli )', '\1\2']

substitution:
  model: FacebookAI/xlm-roberta-base
  words: italian_nouns.csv
  slots: [agent, place]
  keep: [kind]
  per_slot: 1

sets:
  standard:
    sizes: {II: 1000, III: 1000}
    paces: {number: [3]}           # rows 1-3 have one number, and rows 4-6 the other
    rows: &rows
      - {frame: causative}
      - {frame: passive}
      - {frame: inchoative}
      - {frame: causative}
      - {frame: passive}
      - {frame: inchoative}        # the answer
    wrong:
      - {label: Participle, set: {participle: disagrees}}
      - {label: Number, set: {number: other}}
      - {label: ByAgent, set: {frame: by_agent}}
      - {label: AgentAlone, set: {frame: agent_alone}}
      - {label: Swapped, set: {frame: swapped}}

  context-proof:                   # every wrong candidate comes in both numbers, so none points to the answer's
    sizes: {II: 1000, III: 1000}
    paces: {number: [3]}
    rows: *rows
    crossed:
      - [{label: Number, set: {number: other}}]
      - - {label: Participle, set: {participle: disagrees}}
        - {label: ByAgent, set: {frame: by_agent}}
        - {label: Swapped, set: {frame: swapped}}
