# Model-written. A, B, C and D are the people along a run of the chain.
# {AB} is what B is to A, and {BA} what A is to B. {he A}, {him A} and {his A} follow A's gender.
format: 1
any:
  # One fact.
  - "{B} is the {AB} of {A}."
  - "{B} is {A}'s {AB}."
  - "{A}'s {AB}, {B}, keeps bees on the roof."
  - "{A} lent {his A} {AB} {B} a ladder, and has not seen it since."
  - "Every Sunday {A} plays dominoes with {his A} {AB} {B}."
  - "{A} missed the last tram, so {his A} {AB} {B} came to fetch {him A}."
  - "{B}, {A}'s {AB}, has taken up the trombone."
  - "When the pipes froze, {A} rang {his A} {AB} {B} for advice."
  - "{A} saved the last plum for {his A} {AB} {B}."
  - "A postcard from Lisbon reached {A} today. It was from {his A} {AB} {B}."
  - "{A} and {his A} {AB} {B} got lost in the hedge maze."
  - "{A} swears that {his A} {AB} {B} cheats at cards."
  - "The scarf that {A} wears was knitted by {his A} {AB} {B}."
  - "{A} has a {AB} called {B}, who never answers the telephone."
  - "Nobody makes better soup than {A}'s {AB} {B}."
  - "{A}, the {BA} of {B}, collects old maps."
  - "{B} shares an allotment with {his B} {BA} {A}."
  - "{B} taught {his B} {BA} {A} to mend a puncture."
  - "{B}'s {BA}, {A}, won second prize for a marrow."
  - "{B} could not find {his B} keys, and blamed {his B} {BA} {A}."
  - "At the ferry, {B} waved goodbye to {his B} {BA} {A}."
  - "{A}, {B}'s {BA}, is learning to sail."
  - "{B} painted the shed while {his B} {BA} {A} held the tin."
  - "{B} says that {he B} owes it all to {his B} {BA} {A}."
  - "It rained all week, so {B} did jigsaws with {his B} {BA} {A}."
  # Two facts.
  - "{A}'s {AB} {B} has a {BC} called {C}."
  - "{B} took {his B} {BA} {A} and {his B} {BC} {C} to the observatory."
  - "{C} is the {BC} of {B}, {A}'s {AB}."
  - "{A} borrowed a tent from {his A} {AB} {B}, but it belonged to {B}'s {BC} {C}."
  - "{C} told {his C} {CB} {B} a secret, and by noon {B}'s {BA} {A} knew it too."
  - "At dinner {B} sat between {his B} {BC} {C} and {his B} {BA} {A}."
  - "{A} rowed {his A} {AB} {B} across the lake, and {C} met {his C} {CB} {B} on the other side."
  - "{B}, {C}'s {CB}, is writing a letter to {his B} {BA} {A}."
  - "{B}'s {BA} {A} baked the bread, and {B}'s {BC} {C} ate most of it."
  - "{A} is {B}'s {BA}, and {B} is {C}'s {CB}."
  # Three facts.
  - "{B} brought {his B} {BA} {A} to the picnic, and {B}'s {BC} {C} brought {C}'s {CD} {D}."
  - "{A} gave a fern to {his A} {AB} {B}. It passed to {B}'s {BC} {C}, and then to {C}'s {CD} {D}."
  - "{D} is the {CD} of {C}, {C} is the {BC} of {B}, and {B} is the {AB} of {A}."
  - "{C} invited {his C} {CD} {D} and {his C} {CB} {B} to tea, but forgot {B}'s {BA} {A}."
  - "{D} and {his D} {DC} {C} beat {A} and {his A} {AB} {B} at tennis, although {C} is {B}'s {BC}."
# Sentences that need no kinship word. In each, B is A's relative of that kind; they are also used the other way round.
child:
  - "{B} was born to {A} on a stormy night in March."
  - "Of all {A}'s children, {B} is the tidiest."
  - "{A} is one of {B}'s parents."
spouse:
  - "{A} is married to {B}."
  - "{A} and {B} got married in a lighthouse."
sibling:
  - "{A} and {B} have the same parents."
  - "{A} and {B} are siblings, and still quarrel over the window seat."
grandchild:
  - "Of all {A}'s grandchildren, {B} visits most often."
  - "{A} is one of {B}'s grandparents."
