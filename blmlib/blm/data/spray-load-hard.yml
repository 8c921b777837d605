# The spray/load alternation as a pattern that no single row decides: the alternant, the voice and the tense each change
# at a pace of their own. The lexicon is model-written for blmlib. Its rows are not recombined, and only the agent has
# substitutes, so that each theme stays with the location that was written for it.
format: 1
lexicon: spray-load.csv

features:
  alternant: [ATL, ALT]               # "A sprayed T onto L", "A sprayed L with T"
  voice: [active, passive]
  tense: [past, perfect, future]
  roles: [right, swapped]             # swapped is "A sprayed L onto T", or "A sprayed T with L"

phrases:
  sentence: "{{voice}}."
  active: "the {agent} {does_{tense}} {object} {oblique}"
  passive: "{object} {is_{tense}_{{object_role}_number}} {participle} {oblique} by the {agent}"
  does_past: "{past}"
  does_perfect: "{has_{agent_number}} {participle}"
  does_future: "will {seed}"
  has_sg: has
  has_pl: have
  is_past_sg: was
  is_past_pl: were
  is_perfect_sg: has been
  is_perfect_pl: have been
  is_future_*: will be

  object: "{the_{object_role}}"
  oblique: "{link_{alternant}} {the_{not_{object_role}}}"
  object_role: "{first_{alternant}_{roles}}"
  first_ATL_right: theme
  first_ALT_swapped: theme
  first_*: location
  not_theme: location
  not_location: theme
  the_theme: "{theme}"
  the_location: "the {location}"
  link_ATL: "{preposition}"
  link_ALT: with

substitution:
  slots: [agent]
  keep: [kind]
  chosen: spray-load-hard.substitutes.csv

sets:
  standard:
    sizes: {I: 4800, II: 4800, III: 4800}
    rows: 8
    paces: {alternant: [1, 2, 3, 4], voice: [1, 2, 3, 4], tense: [1, 2, 3, 4]}
    crossed:
      - [{label: WAlt, set: {alternant: other}}]
      - [{label: WVoice, set: {voice: other}}]
      - [{label: WTense, set: {tense: other}}, {label: WTense, set: {tense: unused}}]
      - [{label: SSM, set: {roles: swapped}}]
