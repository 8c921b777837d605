# The notebook's own small model and short training, with and without a proof. Each run takes about a minute.
# At a length that training lacks, every pattern is new, so none needs holding out.
format: 1
notebook: proofs_train
parameters: {test: "kinship/test/1.2+4+6:100,kinship/all/1.3+5+7-10:100"}
grid: {proof: [sp, np]}
