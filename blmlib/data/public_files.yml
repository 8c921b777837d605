# The public files of part two. Each is `place under BLMLIB_DATA: [name at the source, git blob id of our copy]`.
# The name fills {} in the url. If the url is of a zip archive, it is also the member's name.
# With `lines`, our copy is that many lines from the top.
- what: "MNLI and SNLI: the development sets, without their unlabelled pairs"
  url: "https://raw.githubusercontent.com/anthonywchen/generative-nli/5780c5aff1b0038182ca8fe10dcd910614a39037/data/{}"
  files:
    mnli/dev_matched.jsonl: [mnli/dev.jsonl, 736e107207eeea670aa20e301bdb98a9b380c486]
    snli/dev.jsonl: [snli/dev.jsonl, 7ec713d684bd1018cd69bd7defdc288a76906da3]
- what: "MNLI: 10,000 training pairs inside a prompt, with their last full stops removed"
  url: "https://raw.githubusercontent.com/technion-cs-nlp/LLMsKnow/f72fcc77358eb0f0bf1d1414b5c0eface1150ecc/data/{}"
  files:
    mnli/train_10k_llmsknow.csv: [mnli_train.csv, af3d1b8cddb9690730dd4dc045c0b337d3c2bd83]
- what: "MNLI: 3,000 training pairs"
  url: "https://raw.githubusercontent.com/cmnfriend/O-LoRA/b51298af353f5846122467f07ef31cf29a61ab1c/CL_Benchmark/NLI/MNLI/{}"
  files:
    mnli/train_3k_olora.json: [train.json, 7051cb0145c7dd70572581b9a0021a68ba4099fc]
- what: "ANLI 1.0: the development sets of its three rounds"
  url: "https://dl.fbaipublicfiles.com/anli/anli_v1.0.zip"
  files:
    anli/R1/dev.jsonl: [anli_v1.0/R1/dev.jsonl, 11c80e04591bc4b0d9909e22799d5d9bcb550787]
    anli/R2/dev.jsonl: [anli_v1.0/R2/dev.jsonl, 689bedc88e5cd76fd35e9a4663e3484b55d8f838]
    anli/R3/dev.jsonl: [anli_v1.0/R3/dev.jsonl, a17101b91c49b2d27b4014e3a3d9941d4e6308de]
- what: "SNLI: the first 500 pairs of the hard part of the test set"
  url: "https://nlp.stanford.edu/projects/snli/{}"
  lines: 500
  files:
    snli/snli_1.0_test_hard.jsonl: [snli_1.0_test_hard.jsonl, af7f88b7779fc4d92fda20eb6ed6f728c2e0ad70]
- what: "MNLI: the hard part of the mismatched development set, tokenised"
  url: "https://raw.githubusercontent.com/m43/focal-loss-against-heuristics/0381b4b2e7c8/data/raw/MNLIMismatchedHardWithHardTest/{}"
  files:
    mnli/dev_mismatched_hard/labels.test: [labels.test, 45fc311fe2744d01ecd705ef4a99aa611c1dea58]
    mnli/dev_mismatched_hard/s1.test: [s1.test, b0a9d9a51ff043e5e430885f7024bb7d7c861597]
    mnli/dev_mismatched_hard/s2.test: [s2.test, 3db0ffa3b17c9718fc648b91215d3ecfc7d5398c]
- what: "OCNLI: 3,000 training pairs, and the development set"
  url: "https://raw.githubusercontent.com/CLUEbenchmark/OCNLI/b53efdee1725/data/ocnli/{}"
  files:
    ocnli/dev.json: [dev.json, 562b7c18c7ec7cdca0650df37bcd88e07bb2ee2b]
    ocnli/train.3k.json: [train.3k.json, 19863c49eff030f7a0cbdd158c8ed2f01c41e050]
- what: "BLiMP: the first 150 of the 1,000 pairs of each paradigm"
  url: "https://raw.githubusercontent.com/alexwarstadt/blimp/3e56b06fcabc/data/{}"
  lines: 150
  files:
    blimp/adjunct_island.jsonl: [adjunct_island.jsonl, 39f3e05900ae103fc8a6fc69b0092847714de1d6]
    blimp/anaphor_gender_agreement.jsonl: [anaphor_gender_agreement.jsonl, ff793f897009af637e669c22786e6368050b761d]
    blimp/anaphor_number_agreement.jsonl: [anaphor_number_agreement.jsonl, 137be86835cb99e32df1d1586f1b1ffa9b05c8a5]
    blimp/animate_subject_passive.jsonl: [animate_subject_passive.jsonl, ff556a8cf6b160cf7174eb8ebaf657373c640869]
    blimp/animate_subject_trans.jsonl: [animate_subject_trans.jsonl, fddb1701fd1fbdb2f8b3af5fa0e35ebee0bce1d3]
    blimp/causative.jsonl: [causative.jsonl, 5d1d993cd3a4c3761e02614d2207c1a78d3aa973]
    blimp/complex_NP_island.jsonl: [complex_NP_island.jsonl, 7cb2291fe98aae9153b766d9b82768c7929df964]
    blimp/coordinate_structure_constraint_complex_left_branch.jsonl: [coordinate_structure_constraint_complex_left_branch.jsonl, 00c153f82944787a06b04b131c6aa5d2e1345fd9]
    blimp/coordinate_structure_constraint_object_extraction.jsonl: [coordinate_structure_constraint_object_extraction.jsonl, e9c4e8140fb3842d68a470ff123f5c8f34af061b]
    blimp/determiner_noun_agreement_1.jsonl: [determiner_noun_agreement_1.jsonl, e7a67f04438023f018d986af79fa3d08c5945092]
    blimp/determiner_noun_agreement_2.jsonl: [determiner_noun_agreement_2.jsonl, a1f5ff57f0e57147e253201a14dccc40442f20c9]
    blimp/determiner_noun_agreement_irregular_1.jsonl: [determiner_noun_agreement_irregular_1.jsonl, c7328a0f3d842ab0735164b196ed104ff9e68e16]
    blimp/determiner_noun_agreement_irregular_2.jsonl: [determiner_noun_agreement_irregular_2.jsonl, f7e6a5205110e0f996855929a3a921728f777680]
    blimp/determiner_noun_agreement_with_adj_2.jsonl: [determiner_noun_agreement_with_adj_2.jsonl, cff83e2462dfb0b6fba68ba7cfb72b280a673fd7]
    blimp/determiner_noun_agreement_with_adj_irregular_1.jsonl: [determiner_noun_agreement_with_adj_irregular_1.jsonl, b4c063c2e21c2e18f290a9af6b35e23c4189cba0]
    blimp/determiner_noun_agreement_with_adj_irregular_2.jsonl: [determiner_noun_agreement_with_adj_irregular_2.jsonl, 22b956a6ba19a16564902ab7a75df49b8bdf9a2d]
    blimp/determiner_noun_agreement_with_adjective_1.jsonl: [determiner_noun_agreement_with_adjective_1.jsonl, 085addc5f6f783c7b52b38e02adddb80907ede41]
    blimp/distractor_agreement_relational_noun.jsonl: [distractor_agreement_relational_noun.jsonl, b472ba26fc5dbdb7f9647f7fb8bf011b233eacbc]
    blimp/distractor_agreement_relative_clause.jsonl: [distractor_agreement_relative_clause.jsonl, fe1fc9ef7b4b378eca33fde220bdc2067e73eac8]
    blimp/drop_argument.jsonl: [drop_argument.jsonl, 588758e0eb6d542a1e3dfdc38a6fc1604e2dbe70]
    blimp/ellipsis_n_bar_1.jsonl: [ellipsis_n_bar_1.jsonl, 8cf03f29462a71124e64bb47dd50e7a83486124d]
    blimp/ellipsis_n_bar_2.jsonl: [ellipsis_n_bar_2.jsonl, f97b40c58ff727badac7ba7113f75bdfd974e277]
    blimp/existential_there_object_raising.jsonl: [existential_there_object_raising.jsonl, 26e622bfdfcb4379634aea0a35cf6298fcb1d6d0]
    blimp/existential_there_quantifiers_1.jsonl: [existential_there_quantifiers_1.jsonl, 688c1f4d05002a76095214e54ac16610763e4a4f]
    blimp/existential_there_quantifiers_2.jsonl: [existential_there_quantifiers_2.jsonl, a5f52c95654a28acf9440b6f680f4473128bda29]
    blimp/existential_there_subject_raising.jsonl: [existential_there_subject_raising.jsonl, 28142ff118b08d6efd9ac01bb66d95ec32e18751]
    blimp/expletive_it_object_raising.jsonl: [expletive_it_object_raising.jsonl, ed5545e87f77e7096c3e7165702b1bbeb9e117da]
    blimp/inchoative.jsonl: [inchoative.jsonl, 6751b2f263806a407f33b08e21c6f72e903e12b2]
    blimp/intransitive.jsonl: [intransitive.jsonl, 55ff86a187bf14e6e1d1f311fe0e385bc1f2861f]
    blimp/irregular_past_participle_adjectives.jsonl: [irregular_past_participle_adjectives.jsonl, 6173538c038f1f2b552cc01e20fdd043fdb0bdcd]
    blimp/irregular_past_participle_verbs.jsonl: [irregular_past_participle_verbs.jsonl, 0d57a5fd7423283bb9fde05298ef817e08a096cf]
    blimp/irregular_plural_subject_verb_agreement_1.jsonl: [irregular_plural_subject_verb_agreement_1.jsonl, df21bbdd2dd9e4b488f59926ac0642bb09a0ec66]
    blimp/irregular_plural_subject_verb_agreement_2.jsonl: [irregular_plural_subject_verb_agreement_2.jsonl, 7b8e7dc13af2ba0386f5717620644eaf287aa45b]
    blimp/left_branch_island_echo_question.jsonl: [left_branch_island_echo_question.jsonl, c108d5f5d9718a1f599e00e4690b73c093004d26]
    blimp/left_branch_island_simple_question.jsonl: [left_branch_island_simple_question.jsonl, 606a93cab683fa7fefbc52154fc9f3be10bfa97f]
    blimp/matrix_question_npi_licensor_present.jsonl: [matrix_question_npi_licensor_present.jsonl, bd3e8646ae0bad035db8a1fdc4fc35daecc29fe8]
    blimp/npi_present_1.jsonl: [npi_present_1.jsonl, 9e7008a050da97c9ebf6a2c84de416011b25a300]
    blimp/npi_present_2.jsonl: [npi_present_2.jsonl, 559c89501929f60f71b833b73e021ef3d7558b7b]
    blimp/only_npi_licensor_present.jsonl: [only_npi_licensor_present.jsonl, a9e0c01999c6f83162c66f263dbd82bd37911299]
    blimp/only_npi_scope.jsonl: [only_npi_scope.jsonl, e8dcb92b31c1d3fe6c530503092aa4ab3059922a]
    blimp/passive_1.jsonl: [passive_1.jsonl, 6abe269f67e8ff2c6edd96783f9a0060c37345ea]
    blimp/passive_2.jsonl: [passive_2.jsonl, 8ba7a5e8d1a012de1317b7ec386515eb7f146d55]
    blimp/principle_A_c_command.jsonl: [principle_A_c_command.jsonl, 3aa1d6cf3dc2fa9065f357bf239af51bf4c4fa6a]
    blimp/principle_A_case_1.jsonl: [principle_A_case_1.jsonl, 91e3db42bfb6331f1cbb34080911b663bae3280d]
    blimp/principle_A_case_2.jsonl: [principle_A_case_2.jsonl, e80438c8080f94be8a1f8b2bc5ede5315f5098a8]
    blimp/principle_A_domain_1.jsonl: [principle_A_domain_1.jsonl, 0d0b5e840e9fa7ebb9feebcce876db360f7cc2fb]
    blimp/principle_A_domain_2.jsonl: [principle_A_domain_2.jsonl, 0b7c67f57e48239874dfab328638e55c9e6a03a8]
    blimp/principle_A_domain_3.jsonl: [principle_A_domain_3.jsonl, 79c818567ad4ec07fc81bcdbdaa8b4e560e1ac4a]
    blimp/principle_A_reconstruction.jsonl: [principle_A_reconstruction.jsonl, ebb37b5adcca1d44fcacc00241206003962ef6d9]
    blimp/regular_plural_subject_verb_agreement_1.jsonl: [regular_plural_subject_verb_agreement_1.jsonl, 1e644b968142b4c5d409e9902e7a8c6d1f62b9a4]
    blimp/regular_plural_subject_verb_agreement_2.jsonl: [regular_plural_subject_verb_agreement_2.jsonl, 7f8791c00ab7c40c8bba32a658adcb3c2beee151]
    blimp/sentential_negation_npi_licensor_present.jsonl: [sentential_negation_npi_licensor_present.jsonl, 7f27e82b375d787093b9c24ca4bf577145c23b10]
    blimp/sentential_negation_npi_scope.jsonl: [sentential_negation_npi_scope.jsonl, 6ada6020531bebf79386012262723f159d179128]
    blimp/sentential_subject_island.jsonl: [sentential_subject_island.jsonl, 0eb32bca65c5a7e048279f4dc34a0b56bd425eab]
    blimp/superlative_quantifiers_1.jsonl: [superlative_quantifiers_1.jsonl, e7a14d3f492eb47c868c541d9524411c911d341e]
    blimp/superlative_quantifiers_2.jsonl: [superlative_quantifiers_2.jsonl, 240007746cc41c99e54445eacdaccc6130f34abf]
    blimp/tough_vs_raising_1.jsonl: [tough_vs_raising_1.jsonl, c0071ba55dbfad076bfa8fe681e4415c93e57967]
    blimp/tough_vs_raising_2.jsonl: [tough_vs_raising_2.jsonl, 42813c0f397cc13eab5dff7ad3568709bdb2f555]
    blimp/transitive.jsonl: [transitive.jsonl, 38c31b47942c492f4533118613a19361493fa1b9]
    blimp/wh_island.jsonl: [wh_island.jsonl, f11f3ec975c4f5e79c3164163556a70ac8f4fcbc]
    blimp/wh_questions_object_gap.jsonl: [wh_questions_object_gap.jsonl, ec2943ac2fbd9c7781a1ceac00f5dc37893bb970]
    blimp/wh_questions_subject_gap.jsonl: [wh_questions_subject_gap.jsonl, badb1ca56e25c7a0fd3498a3ed4e6e56ef807c87]
    blimp/wh_questions_subject_gap_long_distance.jsonl: [wh_questions_subject_gap_long_distance.jsonl, c7eb1c334568bf1fedd3207bacf6293fc1d6a679]
    blimp/wh_vs_that_no_gap.jsonl: [wh_vs_that_no_gap.jsonl, 12ad3307aadb3e3ac383ce874abeb31647aed12b]
    blimp/wh_vs_that_no_gap_long_distance.jsonl: [wh_vs_that_no_gap_long_distance.jsonl, 22aad83f52696b38af8dabc405ab029dc2c4811e]
    blimp/wh_vs_that_with_gap.jsonl: [wh_vs_that_with_gap.jsonl, ca8d72c0b8d09096c4e5454e4166801e90289339]
    blimp/wh_vs_that_with_gap_long_distance.jsonl: [wh_vs_that_with_gap_long_distance.jsonl, f6544145c6a64a09c8ee647ba0dbf9ccb48241e8]
- what: "The English Web Treebank"
  url: "https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/15d613d8447b/{}"
  files:
    ud_ewt/en_ewt-ud-dev.conllu: [en_ewt-ud-dev.conllu, a994b6990643429070ecc6e236d26ad6a04bfefb]
    ud_ewt/en_ewt-ud-test.conllu: [en_ewt-ud-test.conllu, c59667960ae967636606f47bc35f132a5557ad39]
    ud_ewt/en_ewt-ud-train.conllu: [en_ewt-ud-train.conllu, 34731d23bafeeff233fdcee18ffc0254b1aa0e28]
- what: "WikiText-2, tokenised"
  url: "https://raw.githubusercontent.com/ProFatXuanAll/demo-dataset/4532f32bb07fdca619722d320e97dc16a8eaeb0f/wikitext-2/{}.zip"
  files:
    wikitext-2/wiki.test.tokens: [wiki.test.tokens, 6f3fc88e4cd88456ea892971f9f12243e8428624]
    wikitext-2/wiki.train.tokens: [wiki.train.tokens, 2d84b35af79e411d73ea7cae83c73964c6ac83b4]
    wikitext-2/wiki.valid.tokens: [wiki.valid.tokens, eec944eb2d9e46061cd34a6913528797db6842fc]
- what: "CoLA, as GLUE has it"
  url: "https://dl.fbaipublicfiles.com/glue/data/CoLA.zip"
  files:
    glue/CoLA/dev.tsv: [CoLA/dev.tsv, f0472d159cfe97644ce3cb9f58c25fc236ec0cb3]
    glue/CoLA/train.tsv: [CoLA/train.tsv, f450b31cce0cc7792bed5aeef6faded331a6b6d0]
- what: "SST-2: GLUE's development set"
  url: "https://dl.fbaipublicfiles.com/glue/data/SST-2.zip"
  files:
    glue/SST-2/dev.tsv: [SST-2/dev.tsv, b1285ff5696fd163af4737dfd5adf134525d2296]
- what: "SST-2: the first 25,000 of GLUE's training rows"
  url: "https://dl.fbaipublicfiles.com/glue/data/SST-2.zip"
  lines: 25001
  files:
    glue/SST-2/train.tsv: [SST-2/train.tsv, a47d9f427ea67432c848e7fbc50336f5d3425692]
- what: "PAWS-Wiki: the development and test sets"
  url: "https://raw.githubusercontent.com/mizt07/paraphrase-generation/7e426da9c9d3373dbc1e4d847160fd9b2f60a8b6/data/paws/{}"
  files:
    paws/dev.tsv: [dev.tsv, 3bb745968c0cf4019531fb295baf14a220590568]
    paws/test.tsv: [test.tsv, fa0925dfec952ae06b20d6b2f679fc5360352956]
- what: "Linzen's agreement sentences, as Gulordava and colleagues selected them"
  url: "https://raw.githubusercontent.com/facebookresearch/colorlessgreenRNNs/dbffbf0f2ef8/data/linzen_testset/{}"
  files:
    agreement/linzen/subj_agr_filtered.gold: [subj_agr_filtered.gold, 7f39dce5e849fb1b8e6089d57ca135329b6f1e25]
    agreement/linzen/subj_agr_filtered.text: [subj_agr_filtered.text, 2cce8c3907e5e0bfa40d074f81bf038c0a6e9344]
- what: "Gulordava's English agreement sentences"
  url: "https://raw.githubusercontent.com/facebookresearch/colorlessgreenRNNs/dbffbf0f2ef8/data/agreement/English/{}"
  files:
    agreement/gulordava/generated.tab: [generated.tab, 61393e22b6ec3bec615845fd37db50c7cd110057]
- what: "Marvin and Linzen's subject-verb conditions, as CLAMS has them"
  url: "https://raw.githubusercontent.com/aaronmueller/clams/299d80a80e98bd14a1f74b942f18ef05059d860b/en_evalset/{}"
  files:
    agreement/marvin_linzen/long_vp_coord.txt: [long_vp_coord.txt, 93371b4b3d823aa4345f85d42d7bdab8cf418f0c]
    agreement/marvin_linzen/obj_rel_across_anim.txt: [obj_rel_across_anim.txt, c7d63dee9c89cd7662afca91a2780b3be33f797a]
    agreement/marvin_linzen/obj_rel_across_inanim.txt: [obj_rel_across_inanim.txt, e3b861cc27f9f59043b7c87d7113e6cc2ccf80b4]
    agreement/marvin_linzen/obj_rel_no_comp_across_anim.txt: [obj_rel_no_comp_across_anim.txt, b45d91013cfceed0d7ab9545e48796199e24195a]
    agreement/marvin_linzen/obj_rel_no_comp_across_inanim.txt: [obj_rel_no_comp_across_inanim.txt, 8d3e03bd33b2739bce6c7e14c49c8de1b4136f3a]
    agreement/marvin_linzen/obj_rel_no_comp_within_anim.txt: [obj_rel_no_comp_within_anim.txt, 503a7c2604a023adb5a77a7521f73809c03707ce]
    agreement/marvin_linzen/obj_rel_no_comp_within_inanim.txt: [obj_rel_no_comp_within_inanim.txt, e88b9b131765d1900c100782900065d06c88458a]
    agreement/marvin_linzen/obj_rel_within_anim.txt: [obj_rel_within_anim.txt, b1627f8066b2d08dbf25d129703c03ba344b17b5]
    agreement/marvin_linzen/obj_rel_within_inanim.txt: [obj_rel_within_inanim.txt, 4d61a1b00e3a21b04b7a49c6ed360fbcfd263815]
    agreement/marvin_linzen/prep_anim.txt: [prep_anim.txt, ba7f2d55fe67a8c184f29b79963614e367b4193b]
    agreement/marvin_linzen/prep_inanim.txt: [prep_inanim.txt, 51dea61b8c763aa15f80d74ee8a3f76b071ce5d0]
    agreement/marvin_linzen/sent_comp.txt: [sent_comp.txt, 2b67a25a2d7715a22ccab7846433a8201d5d28a9]
    agreement/marvin_linzen/simple_agrmt.txt: [simple_agrmt.txt, ab8bfb910fc7d6c8a69262ca204b0c3706894b20]
    agreement/marvin_linzen/subj_rel.txt: [subj_rel.txt, 081bf9ce02e0e2d6db133056ea8b970e8eab95de]
    agreement/marvin_linzen/vp_coord.txt: [vp_coord.txt, a16eb4fa20715fb8ef8cd28d2e532b09b593d780]
- what: "Zorro: all 23 paradigms, in BabyBERTa's vocabulary"
  url: "https://raw.githubusercontent.com/phueb/Zorro/687ba433e91a3815e8204a8fc0cf0577303b1660/sentences/babyberta/{}"
  files:
    zorro/agreement_determiner_noun-across_1_adjective.txt: [agreement_determiner_noun-across_1_adjective.txt, 7401698d30f9f5e67b2ee4abd510f07258f6084e]
    zorro/agreement_determiner_noun-between_neighbors.txt: [agreement_determiner_noun-between_neighbors.txt, d2ad268ee07d1379d048009fc114f6a3a5f8051b]
    zorro/agreement_subject_verb-across_prepositional_phrase.txt: [agreement_subject_verb-across_prepositional_phrase.txt, 8043656d289e87704c41b9cdfd4c7ae34296faae]
    zorro/agreement_subject_verb-across_relative_clause.txt: [agreement_subject_verb-across_relative_clause.txt, cba6a6b4baf4bdc52c78d390afded8b9bc65bb46]
    zorro/agreement_subject_verb-in_question_with_aux.txt: [agreement_subject_verb-in_question_with_aux.txt, afaacc19a3ac0e2e20a7c0931c1773c761c4c978]
    zorro/agreement_subject_verb-in_simple_question.txt: [agreement_subject_verb-in_simple_question.txt, 97a8aba35a46c01dfcbe0ed66836bf9ae55575ca]
    zorro/anaphor_agreement-pronoun_gender.txt: [anaphor_agreement-pronoun_gender.txt, 5c8239be53c35d9685fae08a869381e857c965ef]
    zorro/argument_structure-dropped_argument.txt: [argument_structure-dropped_argument.txt, 2bc1a396bf6c5376219c20458334f89d61e6e4a4]
    zorro/argument_structure-swapped_arguments.txt: [argument_structure-swapped_arguments.txt, d7f5a932cc2d862e3f73386751adeba72dda38aa]
    zorro/argument_structure-transitive.txt: [argument_structure-transitive.txt, e75d569fa0cdf615508115cb41d5b56e4f76b123]
    zorro/binding-principle_a.txt: [binding-principle_a.txt, ac89eeb38ce12081350c19177eb17bd1e30cf01c]
    zorro/case-subjective_pronoun.txt: [case-subjective_pronoun.txt, 67f057951d52e2cfc7868f532274f86bae6c7c13]
    zorro/ellipsis-n_bar.txt: [ellipsis-n_bar.txt, bc1b997da653b71704f362415653bb303d34cc69]
    zorro/filler-gap-wh_question_object.txt: [filler-gap-wh_question_object.txt, be798985d4fec370e95e38b9fe997437558679e4]
    zorro/filler-gap-wh_question_subject.txt: [filler-gap-wh_question_subject.txt, 84bedad9ef001ad7681d73716dbc98510093840c]
    zorro/irregular-verb.txt: [irregular-verb.txt, e21dc24ce97f19482d8efe6bd6cfd0f6d30f4644]
    zorro/island-effects-adjunct_island.txt: [island-effects-adjunct_island.txt, 4d61966fc214d3dae8f808ee96ca13544bafcc8b]
    zorro/island-effects-coordinate_structure_constraint.txt: [island-effects-coordinate_structure_constraint.txt, 32c157471e4290566741f38067f1f1607ac4ba64]
    zorro/local_attractor-in_question_with_aux.txt: [local_attractor-in_question_with_aux.txt, b4450c1d5b14d19a0de8d35553a7e84e29350a6d]
    zorro/npi_licensing-matrix_question.txt: [npi_licensing-matrix_question.txt, 57a254b60509aeaec3b5c29981c73827bc19cd5d]
    zorro/npi_licensing-only_npi_licensor.txt: [npi_licensing-only_npi_licensor.txt, 37f260f6117a9789880931baa70658160bec25f2]
    zorro/quantifiers-existential_there.txt: [quantifiers-existential_there.txt, 6df2ca2657538037d2eb9764b15b3f19b87bad67]
    zorro/quantifiers-superlative.txt: [quantifiers-superlative.txt, 04cd181f2344402a54b8e9f53f3db1c8b8d44d36]
- what: "SyntaxGym: the 34 suites of Hu and colleagues"
  url: "https://raw.githubusercontent.com/cpllab/syntactic-generalization/43f1f86b746254406dafc89bd17b9d4976607ef6/test_suites/json/{}"
  files:
    syntaxgym/center_embed.json: [center_embed.json, a47400c154ee55f8cfb5230bea1e56b0fd619fdc]
    syntaxgym/center_embed_mod.json: [center_embed_mod.json, 9bba451f1427ca9ca0c254432eb04df00ed465dd]
    syntaxgym/cleft.json: [cleft.json, 8c6204ce43312e14b26aea678b627b9f2126370d]
    syntaxgym/cleft_modifier.json: [cleft_modifier.json, d6c2a7c1e9b30abee88e5cdcddac41d9f1537c68]
    syntaxgym/fgd-embed3.json: [fgd-embed3.json, f656f20cc92e6a8ea523c763deac69c85b600ae1]
    syntaxgym/fgd-embed4.json: [fgd-embed4.json, f735b0dcd877d3c568dbfec61d49dbb082e78f99]
    syntaxgym/fgd_hierarchy.json: [fgd_hierarchy.json, be83909a62b4ce468dfd0af2c3e47581f1c7da4d]
    syntaxgym/fgd_object.json: [fgd_object.json, 5aa7fcfa1335664d631680de5344bc23e231c039]
    syntaxgym/fgd_pp.json: [fgd_pp.json, b29f3315b292e0c543480bcec169d9ce93fc2861]
    syntaxgym/fgd_subject.json: [fgd_subject.json, 4b43775ee1d5347f3c1368724ed8d51368eae4ee]
    syntaxgym/mvrr.json: [mvrr.json, 1273354b578bcbae5fa2096b6a822e8640c98387]
    syntaxgym/mvrr_mod.json: [mvrr_mod.json, dc2f40cc1f33b2084962b77e93a5215aadf01514]
    syntaxgym/nn-nv-rpl.json: [nn-nv-rpl.json, c9d0016081bc142bba3860f2e690bc46872d5afe]
    syntaxgym/npi_orc_any.json: [npi_orc_any.json, 86a1d5bb788c6849d77fad80d71c8ba6c9dd7a89]
    syntaxgym/npi_orc_ever.json: [npi_orc_ever.json, 20c21e946f7d866ce2f6bfa57a1c3ab5ce83fc41]
    syntaxgym/npi_src_any.json: [npi_src_any.json, 30c391840d8fb496350858d4dcb91e276c20706b]
    syntaxgym/npi_src_ever.json: [npi_src_ever.json, c043747f5ff0035cd31994b2119211ca6148f12f]
    syntaxgym/npz_ambig.json: [npz_ambig.json, 7c82329c147bcfeaf3a04e868424ac97f6d3fa0a]
    syntaxgym/npz_ambig_mod.json: [npz_ambig_mod.json, acc8f71dd6f55fbd95fa2ffa9b421a6890d30b1e]
    syntaxgym/npz_obj.json: [npz_obj.json, 0f5ea146600a7286299ed5e0d4089668612042e4]
    syntaxgym/npz_obj_mod.json: [npz_obj_mod.json, f75c6bc648c52682f53318a0856a69d06d835feb]
    syntaxgym/number_orc.json: [number_orc.json, 3978f7e124839db1a2320539c8340c584558b901]
    syntaxgym/number_prep.json: [number_prep.json, 8f170b540dac2181efc0e03bf009c7d88a736016]
    syntaxgym/number_src.json: [number_src.json, eea27960bc829aec409a4e1f7721f13dc964b0d7]
    syntaxgym/reflexive_orc_fem.json: [reflexive_orc_fem.json, 57816e84c30ca14e70ebacdc255ba930d9f713a7]
    syntaxgym/reflexive_orc_masc.json: [reflexive_orc_masc.json, d2a3684525fb7c0815333084e235f6d63db7ebe2]
    syntaxgym/reflexive_prep_fem.json: [reflexive_prep_fem.json, b7c3e46e5add38e24c4a3f0f21e70c76999f15d3]
    syntaxgym/reflexive_prep_masc.json: [reflexive_prep_masc.json, cf2754a52febff615a8d08bbd47d06db8da74c32]
    syntaxgym/reflexive_src_fem.json: [reflexive_src_fem.json, 1b67a88ec33d4288664fb3fa973c760b3d0f0a42]
    syntaxgym/reflexive_src_masc.json: [reflexive_src_masc.json, a90dfcf9c244ea1cff43a03509474631f6cffe89]
    syntaxgym/subordination.json: [subordination.json, 2ddd41b43721a6c343ad72980704299846d64664]
    syntaxgym/subordination_orc-orc.json: [subordination_orc-orc.json, 7272bc4c1dbaca78b28a80414c7b14f0941ba351]
    syntaxgym/subordination_pp-pp.json: [subordination_pp-pp.json, f54bf93f7524b54a063e2dd0c73cb6ea0c2f8be0]
    syntaxgym/subordination_src-src.json: [subordination_src-src.json, 1b60db0beb53cd0c6fad392dc518ea3888d7341f]
- what: "Parallel Universal Dependencies: 1,000 sentences in English"
  url: "https://raw.githubusercontent.com/UniversalDependencies/UD_English-PUD/f16eba4ae7f3d161870ed320676c5088b8fa476c/{}"
  files:
    pud/en_pud-ud-test.conllu: [en_pud-ud-test.conllu, f0288b7292bdfebe3eab1bcd012666f5fd83adf0]
- what: "Parallel Universal Dependencies: 1,000 sentences in French"
  url: "https://raw.githubusercontent.com/UniversalDependencies/UD_French-PUD/c245786cfb3020d43bcfc96215ae531a1b07bcbc/{}"
  files:
    pud/fr_pud-ud-test.conllu: [fr_pud-ud-test.conllu, 08823458e85d6d15376d7aa6c57f742f2479aa8e]
- what: "Parallel Universal Dependencies: 1,000 sentences in German"
  url: "https://raw.githubusercontent.com/UniversalDependencies/UD_German-PUD/ff80846ae60a0a70fc4d6251ef73e6a483a620ee/{}"
  files:
    pud/de_pud-ud-test.conllu: [de_pud-ud-test.conllu, 4d6d1270d2cb8951738122cd847b99f1b8e8a69a]
- what: "RTE, as GLUE has it"
  url: "https://dl.fbaipublicfiles.com/glue/data/RTE.zip"
  files:
    glue/RTE/dev.tsv: [RTE/dev.tsv, 78e67cc19ff513f0db8a632a0402f1cfbbbf076b]
    glue/RTE/train.tsv: [RTE/train.tsv, a0595a437bbda94ac819a87074225fa1270f1ee1]
- what: "MRPC, as GLUE splits it, less one training pair"
  url: "https://raw.githubusercontent.com/F0restL1n/BERT/0d0288be0807/glue_data/MRPC/{}"
  files:
    glue/MRPC/dev.tsv: [dev.tsv, 435bde0d09c7162493322c948bdb1dcea0de7457]
    glue/MRPC/train.tsv: [train.tsv, 2016026695d14ac99ae2b237a09b6e18c8856d15]
- what: "QNLI: GLUE's development set"
  url: "https://raw.githubusercontent.com/jonny-vr/LLMCBench/720be179c249/data/QNLI/{}"
  files:
    glue/QNLI/dev.tsv: [dev.tsv, a3bb0cb49e8cfc02707b2c4226825141dedeb459]
- what: "Quora's question pairs: the development and test parts of a balanced split that is not GLUE's"
  url: "https://raw.githubusercontent.com/chenxingphh/rmib/80bf2b2ac7b63a51584adc84cdb17da47ba296e4/data/quora/{}"
  files:
    qqp/quora_partition_dev.txt: [dev.txt, 9773f5381bf7c89f8417973b221efeaa2db4933d]
    qqp/quora_partition_test.txt: [test.txt, d73bc1b96d5dfaef29d98fd6d55fe8acf1cebe05]
