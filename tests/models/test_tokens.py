import pytest
import torch

from blmlib import embed
from blmlib.errors import InputError
from blmlib.models.embedding import EmbeddingSpec, embed_tokens
from blmlib.models.tokens import Tokens

SENTENCES = ["Le chat dort.", "Il dort.", "Les chats du voisin dorment.", "Il dort."]


def test_picking_summing_and_softmax_are_those_of_each_sentence_alone():
    pieces = list(torch.randn(11, 3, generator=torch.Generator().manual_seed(0)).mul(50).split([2, 5, 1, 3]))
    rows = torch.tensor([[3, 1, 1], [0, 2, 3]])
    picked, wanted = Tokens(torch.cat(pieces), torch.tensor([2, 5, 1, 3]))[rows], [pieces[n] for n in rows.flatten()]
    assert torch.equal(picked.vectors, torch.cat(wanted))
    torch.testing.assert_close(picked.means(), torch.stack([each.mean(0) for each in wanted]).view(2, 3, 3))
    torch.testing.assert_close(picked.softmax(picked.vectors), torch.cat([each.softmax(0) for each in wanted]))


def test_token_vectors_pool_to_the_sentence_vectors_fresh_and_from_the_cache(bert):
    for _ in range(2):
        tokens = embed_tokens(SENTENCES, EmbeddingSpec.of(bert, 2))
        torch.testing.assert_close(tokens.means(), embed(SENTENCES, bert, 2, "mean"))
        firsts = tokens.vectors[tokens.lengths.cumsum(0) - tokens.lengths]
        torch.testing.assert_close(firsts, embed(SENTENCES, bert, 2, "cls"), atol=1e-4, rtol=0)


def test_embed_refuses_tokens(bert):
    with pytest.raises(InputError, match="no single vector"):
        embed(SENTENCES, bert, pooling="tokens")
