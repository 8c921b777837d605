"""What the rule reader is trained to do. It is told the right candidate, and never a factor."""

import torch
from torch import Tensor, nn

from blmlib.blm.solvers.batches import Batch
from blmlib.blm.solvers.matcher import MatcherObjective
from blmlib.blm.solvers.rule_reader import CHECKS, SIZES, Workings
from blmlib.blm.solvers.systems import Prediction, WithWorkings

FLOOR = 0.1  # under a variable's match, so that one that has learnt nothing cannot veto a candidate
WEIGHTS = {
    "kept": 1.0,
    "together": 1.0,
    "each": 6.0,
    "unlike_rows": 15.0,
    "overlap": 1.0,
    "scaffold": 1.0,
}
KEPT_OVERLAP, STUCK = 10.0, 5.0


def rule_terms(prediction: Prediction, batch: Batch, candidate_weight: float) -> dict[str, Tensor]:
    """The batch means of `loss` and of its unweighted parts.

    The right candidate should win by the `kept` variables, by all `together`, and by `each` alone. No variable should
    take other values on the candidates than on the rows (`unlike_rows`), or follow another (`overlap`). The `scaffold`
    counts for more while many problems are unsolved, since it is better at finding a missing factor.
    """
    assert isinstance(prediction, WithWorkings)
    found: Workings = prediction.workings
    scores = (FLOOR + (found.predicted[:, None] * found.candidates).sum(-1)).log()  # (batch, candidates, variables)

    def ranking(logits: Tensor) -> Tensor:
        answers = batch.correct[:, None].expand(-1, logits.shape[-1])
        return nn.functional.cross_entropy(logits.masked_fill(~batch.offered[..., None], -torch.inf), answers)

    offered = found.candidates[batch.offered]
    on_candidates, on_rows = offered.mean(0), found.rows.mean((0, 1))
    divergence = (on_candidates * ((on_candidates + 0.01) / (on_rows + 0.01)).log()).sum(-1)
    scaffold = MatcherObjective(candidate_weight).terms(*found.scaffold, batch)["loss"]
    terms = {
        "kept": ranking(2 * (scores * found.kept).sum(-1, keepdim=True)),
        "together": ranking(scores[..., :-CHECKS].sum(-1, keepdim=True)),
        "each": ranking(scores),
        "unlike_rows": divergence[:-CHECKS].mean(),
        "overlap": _overlap(offered, found.kept),
        "scaffold": (1 + STUCK * found.unsolved) * scaffold,
    }
    return {"loss": torch.stack([WEIGHTS[name] * term for name, term in terms.items()]).sum(), **terms}


def _overlap(probabilities: Tensor, kept: Tensor) -> Tensor:
    """The squared covariances between variables, from (sentences, variables, values).

    Among spare variables only the binary ones pay. They can each hold a part of a factor with three values, and would
    otherwise drive a larger variable away from it.
    """
    centred = probabilities - probabilities.mean(0)
    squares = (torch.einsum("nvk,nwj->vwkj", centred, centred) / len(centred)).square().sum((2, 3))
    binary = torch.tensor(SIZES, device=kept.device) == 2
    weights = (binary[:, None] & binary) / len(SIZES) + KEPT_OVERLAP * (kept[:, None] & kept)
    return 2 * (weights * squares).triu(1).sum()
