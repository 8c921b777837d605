# The tests of a report card. Each is a sweep of one experiment over the models, at one of `sizes` for the parameter
# `size`. `book` is the size of the reference models' runs. `seconds` is a first guess, for a model of 100 million
# weights on two cores: for a run, and for each unit of size. A masked model needs `masked` times the second.
# A test with a `depth` reads vectors. It is also run on the untrained twin, on layer 0, and on each of `rows` alone.
format: 1
tests:
  - notebook: minimal_pairs
    heads: &scorers [causal, masked]
    parameters: {test: blimp, corpus: &corpus wikitext-2/wiki.train.tokens}
    size: per_paradigm
    sizes: [1, 2, 4, 8, 16, 32, 64, 150]
    book: 8
    seconds: [6, 2]
    masked: 10
    scores:
      - name: BLiMP
        about: It must prefer the grammatical sentence of a pair, in 67 paradigms of English.
        controls: &baselines {shorter: length, trigram: trigrams}
  - notebook: minimal_pairs
    heads: *scorers
    parameters: {test: zorro, corpus: *corpus}
    size: per_paradigm
    sizes: [2, 4, 8, 16, 32, 125, 500, 2000]
    book: 8
    seconds: [6, 0.5]
    masked: 7
    scores:
      - name: Zorro
        about: It must do the same in 23 paradigms, with the simple words of speech to children.
        controls: *baselines
  - notebook: minimal_pairs
    heads: *scorers
    parameters: {test: agreement/marvin_linzen, corpus: *corpus}
    size: per_paradigm
    sizes: [4, 8, 16, 32, 125, 500]
    book: 8
    seconds: [9, 0.4]
    masked: 9
    scores:
      - name: agreement
        about: It must prefer the verb that agrees with its subject, in Marvin and Linzen's 15 constructions.
        controls: *baselines
  - notebook: minimal_pairs
    heads: *scorers
    parameters: {test: syntaxgym, corpus: *corpus}
    size: per_paradigm
    sizes: [1, 2, 4, 8, 16, 40]
    book: 4
    seconds: [6, 2]
    masked: 4
    scores:
      - name: SyntaxGym
        about: It must be surprised at the place in a sentence where a syntactician predicts it.
        controls: *baselines
  - notebook: minimal_pairs
    heads: *scorers
    parameters: {test: blimp, corpus: *corpus, shift: 100}
    size: per_paradigm
    sizes: [1, 2, 4, 8, 16, 32, 64, 150]
    book: 4
    seconds: [6, 2]
    masked: 10
    scores:
      - name: BLiMP, moved
        about: The sentences of BLiMP are moved 100 positions away from the first token, which should change nothing.
        column: shifted
        controls: {solved: not moved}
  - notebook: clutrr_train
    heads: &writers [causal, seq2seq]
    parameters: {system: prompt, train: "kinship/train/1.2:100", test: "kinship/test/6.2:1000"}
    size: test_limit
    sizes: [16, 32, 64, 125, 250, 500, 1000]
    book: 125
    seconds: [5, 0.5]
    scores:
      - name: kinship, stated
        about: It is asked for a relation that a short story states outright. This is the easy check that prompting works.
        controls: &kinship {no_context: no story, majority: commonest answer}
        also: {shuffled_rows: shuffled sentences}
  - notebook: clutrr_train
    heads: *writers
    parameters: {system: prompt, train: "kinship/train/1.2:100", test: "kinship/test/1.2:1000"}
    size: test_limit
    sizes: [16, 32, 64, 125, 250, 500, 1000]
    book: 125
    seconds: [5, 0.5]
    scores:
      - name: kinship, two steps
        about: It is asked for the relation that follows from two stated ones.
        controls: *kinship
        also: {shuffled_rows: shuffled sentences}
  - notebook: train
    heads: *writers
    parameters: {system: prompt, train: "spray-load/context-proof/I:100", test: "spray-load/context-proof/I:2000", folds: 2}
    size: test_limit
    sizes: [12, 24, 48, 100, 200, 400, 800]
    book: 100
    seconds: [6, 0.9]
    scores:
      - name: matrices, by sentence
        about: It must continue the list of an English matrix with the right one of 16 sentences.
        controls: &context {no_context: no context, position: commonest place, possible_answers: a possible form, chance: guessing}
        also: {shuffled_rows: shuffled rows}
  - notebook: train
    heads: *writers
    parameters: {system: prompt, train: "spray-load/context-proof/I:100", test: "spray-load/context-proof/I:2000", folds: 2, answer_by: letter}
    size: test_limit
    sizes: [12, 24, 48, 100, 200, 400, 800]
    book: 48
    seconds: [6, 1.7]
    scores:
      - name: matrices, by letter
        about: It sees the 16 candidates as well, and must give the letter of the right one.
        controls: *context
        also: {shuffled_rows: shuffled rows, rotated: rotated options, same_when_rotated: same choice when rotated}
  - notebook: nli
    heads: [causal, seq2seq, classifier]
    parameters: {system: prompt, test: mnli/dev_matched.jsonl, permutations: 3}
    for_classifiers: {system: pretrained}
    size: test_limit
    sizes: [16, 32, 64, 125, 250, 500, 1000, 2000]
    book: 125
    seconds: [12, 0.5]
    scores:
      - name: inference
        about: It must say whether a premise of MNLI entails a hypothesis, contradicts it, or does neither.
        controls: {no_context: no premise, majority: commonest answer, hypothesis_solved: words of the hypothesis, bag_solved: bag of words}
        also: {shuffled_rows: sentences swapped}
      - name: inference, words shuffled
        about: The words of those pairs are shuffled. A high share of right labels here means that it ignores word order.
        column: accepted
        out_of: permutations
        controls: {random_accepted: guessing}
  - notebook: verb_probe
    heads: [masked]
    parameters: {test: agreement/linzen, even: true}
    size: test_limit
    sizes: [100, 400, 1600, 6400]
    book: 400
    seconds: [5, 0.04]
    scores:
      - name: verb in a gap
        about: It must fill a gap in Linzen's sentences from Wikipedia with the verb that agrees.
        controls: {control: no context}
  - notebook: train
    parameters: {system: matcher, train: spray-load-hard/I, split: lexical, folds: 3, test_limit: 100, pooling: tokens, epochs: 15, patience: 5}
    depth: 0.667
    twin: {system: matcher-no-context}
    rows: 7
    size: limit
    sizes: [300, 1000, 2500]
    seconds: [80, 0.25]
    scores:
      - name: matrices, trained matcher
        about: A small network learns to solve matrices from its frozen token vectors, and is tested on new verbs.
        controls: {twin: no context, possible_answers: a possible form, untrained: untrained model, layer_0: layer 0, row: best single row}
  - notebook: sentence_probe
    parameters: {test: ud_ewt, task: bigram_shift}
    depth: 0.667
    size: limit
    sizes: [1000, 3000]
    seconds: [250, 0.05]
    scores:
      - name: probe for word order
        about: A small network learns from its frozen sentence vectors whether two neighbouring words were swapped.
        controls: {control: bag of words, untrained: untrained model, layer_0: layer 0}
  - notebook: word_probe
    parameters: {task: arcs, train: ud_ewt/en_ewt-ud-train.conllu, dev: ud_ewt/en_ewt-ud-dev.conllu, test: ud_ewt/en_ewt-ud-test.conllu, configurations: 2}
    depth: 0.667
    size: limit
    sizes: [1000, 4000, 12000]
    seconds: [250, 0.1]
    scores:
      - name: probe for relations
        about: A small network learns from the frozen vectors of two words which grammatical relation joins them.
        controls: {control: commonest for the word, untrained: untrained model, layer_0: layer 0}
# What the book does with a model, and no card does.
elsewhere:
  fine-tuning: it trains the whole model. Use blmlib run downstream or word_finetune
  translation: it needs a translator and reference translations. Use blmlib run translation
  few-shot prompts at a shift: it needs several draws of examples. Use blmlib run few_shot
  the paper's latent solvers: each needs several seeds. Use blmlib report blm
