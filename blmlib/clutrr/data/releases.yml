# The six CLUTRR releases of Sinha et al. (2019): each one's folder, and the git blob id of each of its files.
k23:
  folder: data_089907f8
  files:
    "1.2,1.3_train.csv": 8923871c832a9b61dc3e08efa20e964c489b5f5f
    "1.2_test.csv": abf0c6204170685f41cd7eeded7c8603e0e5a3dc
    "1.3_test.csv": 1980ef610cc8f569d238d5d0c6d812b9d790965f
    "1.4_test.csv": e7c14cd284cd16f25d35263452bb076c923f7add
    "1.5_test.csv": 24ff9d3e94ce87c51b1e5faf752a8fb72a3c4180
    "1.6_test.csv": da9bf1cebfee22630e558dda44b918c5292a8de3
    "1.7_test.csv": aa90af2741269ca61b1f93c4857aaf8f42a63b8e
    "1.8_test.csv": f5b826bf302fcfc92aa28b42a3c1dfe20401eae2
    "1.9_test.csv": 4b65a4c959103c8dac0af6542c8355b14fb32885
    "1.10_test.csv": f34bd9f56ba5509b476cf21f4d2c39797ec348f6
k234:
  folder: data_db9b8f04
  files:
    "1.2,1.3,1.4_train.csv": 1a79230712510a9dc5b3e841a7cef833c7997a86
    "1.2_test.csv": e48c509cfd68c2672dfb3dea3faf35c17bcbda45
    "1.3_test.csv": aed64d634555fbb42e338b72aa0dc351006fdb50
    "1.4_test.csv": 759a3d9021f86c50b53c2313141a0ab00d53bd4d
    "1.5_test.csv": b6704971afbff0f3ffe6b036e92d43b05ec1ebd7
    "1.6_test.csv": a3ebce3ba7f01b3e733d3974feb932033f72c9cb
    "1.7_test.csv": 45697f97507c373c704da73300a5744401d55f81
    "1.8_test.csv": aa10099d02d1a69ae39a13280de70e949acd0459
    "1.9_test.csv": 38a786422e396a6e172133720d07d4f461a1050d
    "1.10_test.csv": 2830e6f8bdf8c87376b0007dcc5739d877201d9e
clean:
  folder: data_7c5b0e70
  files:
    "1.2,1.3_train.csv": 6d44b3e1b24e531f01d3eb24eb68ea421673197b
    "1.2_test.csv": 3c95594b373d815079e310ceeab5f4382ff707ef
    "1.3_test.csv": cce1593b17c4fbe558e48883202d5fd9eeb4f336
    "2.3_test.csv": e701ba96e3b53703e121f690016d9851b88d71e4
    "3.3_test.csv": 5dd25e2337f074bd86a02bdc89438f55b098627b
    "4.3_test.csv": a18556e07ae85c856bed976f8976012c2838c2b6
supporting:
  folder: data_06b8f2a1
  files:
    "2.2,2.3_train.csv": 9dd24f11489ae7c3dcf00d5a2c5968a0a21139e9
    "1.3_test.csv": a443c1ea2f62b719a5909d4c624506dbd4389c06
    "2.2_test.csv": 0173065a5f26dd0a6c9f509ce6a8a8a8f6b69ec7
    "2.3_test.csv": 6112a8015a3d65cfc9d64bb957bef4027de1648b
    "3.3_test.csv": d1e71f284f671fca2803f27915321b11d546266d
    "4.3_test.csv": 5fcdb613f2c6e61d2fb328c95f35fc1f7aa20689
irrelevant:
  folder: data_523348e6
  files:
    "3.2,3.3_train.csv": 154e3325ebb0e076ac53fc083e67fa722f241fcf
    "1.3_test.csv": 36704e6636f8c8f6988338bd56272eed1f6b22d7
    "2.3_test.csv": d673b7e6150627f2bb93e52b226547f17e262d98
    "3.2_test.csv": aadd77c3b1d6830cc7e7e8ec8d30e05cac7030c0
    "3.3_test.csv": c06504a81f0d030c3f2e1bebd61bf058975c565c
    "4.3_test.csv": f817e6b8ab6f2f70a9af67998f6bb905f88d0b5d
disconnected:
  folder: data_d83ecc3e
  files:
    "4.2,4.3_train.csv": 26e102765f9a30f6ef525f2cafaffd53328a9438
    "1.3_test.csv": 91f810c9f3efaf8aee2ca6d574e47707f01455ce
    "2.3_test.csv": 513a23baa1171dd7e4a6b57512e0b60a8c72d939
    "3.3_test.csv": 626243f195792998686a7277299f82d5bf71d8b5
    "4.2_test.csv": 3882c57a33962a5d45147c891bc410664f356a00
    "4.3_test.csv": 6b1fc9902e64c5bbe9eb04898b449b5d0b68f2c8
