# The English spray/load alternation, after Samo et al. (2023). A is the agent, T the theme, L the location.
# The lexicon and the word list are model-written for blmlib.
format: 1
lexicon: spray-load.csv
recombine: [agent, theme, location]   # five of each give a verb 125 argument sets

features:
  alternant: [ATL, ALT]               # "A sprayed T onto L", "A sprayed L with T"
  frame: [active, passive_agent, passive_oblique_agent, passive_oblique,
          agent_passive, two_objects, two_obliques, embedded, wrong_preposition, agent_object, agent_oblique]

phrases:
  sentence: "{{frame}}."
  active: "{A} {past} {object} {oblique}"
  passive_agent: "{passive} by {A}"
  passive_oblique_agent: "{passive} {oblique} by {A}"
  passive_oblique: "{passive} {oblique}"
  agent_passive: "{A} {was_{agent_number}} {participle} {object} {oblique}"
  two_objects: "{A} {past} {object} {second}"
  two_obliques: "{A} {past} {marked_{alternant}} {oblique}"
  embedded: "{A} {past} {object} {about_{role_{alternant}}}"
  wrong_preposition: "{A} {past} {object} under {second}"
  agent_object: "{object} {past} {A} {oblique}"
  agent_oblique: "{object} {past} {second} with {A}"

  A: "the {agent}"
  L: "the {location}"
  object: "{object_{alternant}}"
  object_ATL: "{theme}"
  object_ALT: "{L}"
  second: "{second_{alternant}}"
  second_ATL: "{L}"
  second_ALT: "{theme}"
  oblique: "{oblique_{alternant}}"
  oblique_ATL: "{preposition} {L}"
  oblique_ALT: "with {theme}"
  marked_ATL: "{oblique_ALT}"
  marked_ALT: "{oblique_ATL}"
  role_ATL: theme
  role_ALT: location
  passive: "{object} {was_{{role_{alternant}}_number}} {participle}"
  was_sg: was
  was_pl: were

substitution:
  model: FacebookAI/roberta-base
  words: english_nouns.csv
  slots: [agent, theme, location]
  keep: [kind]
  per_slot: 3
  chosen: spray-load.substitutes.csv

sets:
  ALT-ATL:                            # opens with ALT, and the answer is ATL
    sizes: &sizes {I: 3750, II: 15000, III: 15000}
    constant: {alternant: [ATL]}
    rows: &rows
      - {alternant: other}
      - {alternant: ATL, frame: passive_agent}
      - {alternant: ATL, frame: passive_oblique_agent}
      - {alternant: ATL, frame: passive_oblique}
      - {alternant: ALT, frame: passive_agent}
      - {alternant: ALT, frame: passive_oblique_agent}
      - {alternant: ALT, frame: passive_oblique}
      - {}
    wrong: &wrong
      - &AgentAct {label: AgentAct, set: {frame: agent_passive}}
      - &Alt1 {label: Alt1, set: {frame: two_objects}}
      - &Alt2 {label: Alt2, set: {frame: two_obliques}}
      - &NoEmb {label: NoEmb, set: {frame: embedded}}
      - &LexPrep {label: LexPrep, set: {frame: wrong_preposition}}
      - &SSM {label: SSM, set: {frame: agent_object}}
      - {label: SSM, set: {frame: agent_object, alternant: other}}
      - &AASSM {label: AASSM, set: {frame: agent_oblique}}

  ATL-ALT:
    sizes: *sizes
    constant: {alternant: [ALT]}
    rows: *rows
    wrong: *wrong

  context-proof:                      # both groups mixed, and every candidate in both alternants
    sizes: *sizes
    constant: {alternant: [ATL, ALT]}
    rows: *rows
    crossed:
      - [{label: Repeat, set: {alternant: other}}]
      - [*AgentAct, *Alt1, *Alt2, *NoEmb, *LexPrep, *SSM, *AASSM]
