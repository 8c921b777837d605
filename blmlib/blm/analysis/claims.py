"""The claims of Nastase and Merlo (2023), in our words, each with the measurement that tests it."""

from functools import partial

from blmlib.blm.analysis import evidence
from blmlib.blm.analysis.conditions import PAPERS_ENCODERS as PAPERS_ENCODERS
from blmlib.blm.analysis.conditions import substitutes as substitutes
from blmlib.blm.analysis.evidence import CONTINUOUS, JOINT, beats, is_agreement, is_alternation
from blmlib.blm.analysis.verdicts import KAPPA_MARGIN, Claim

_GROWTH = "the same when trained on type III, less that when trained on type I"

MAIN_CLAIM = Claim(
    "A joint latent beats a continuous one of the same size.", "F1 of 1x2+5 less 7", partial(beats, JOINT, CONTINUOUS)
)
CLAIMS = {
    "Performance": [
        MAIN_CLAIM,
        Claim("A larger joint latent beats its equal in size.", "F1 of 2x2+5 less 9", partial(beats, "2x2+5", "9")),
        Claim("The joint latent beats the best continuous one.", "F1 of 1x2+5 less 5", partial(beats, JOINT, "5")),
        Claim("The joint latent beats the FFNN.", "F1 of 1x2+5 less ffnn", partial(beats, JOINT, "ffnn")),
        Claim("A larger continuous latent does worse.", "F1 of 5 less 7", partial(beats, "5", CONTINUOUS)),
        Claim(
            "The joint latent's lead is greatest when training has the most lexical variation.",
            "its lead over 7 when trained on type III, less that when trained on type I",
            evidence.lead_grows,
        ),
        Claim(
            "Runs differ by less than 0.001.",
            "the standard deviation of 1x2+5's F1",
            evidence.spread_of_runs,
            below=0.001,
        ),
    ],
    "Errors": [
        Claim(
            "Most agreement errors are WNA, WN1 or WN2.",
            "their share of the errors, less one half",
            partial(evidence.most_errors, ["WNA", "WN1", "WN2"], is_agreement),
        ),
        Claim(
            "Most alternation errors are SSM.",
            "their share of the errors, less one half",
            partial(evidence.most_errors, ["SSM"], is_alternation),
        ),
        Claim(
            "The joint latent makes fewer WN2 errors.",
            "the WN2 errors of 7 less 1x2+5, for each problem",
            partial(evidence.fewer_errors, "WN2", is_agreement),
        ),
        Claim(
            "The joint latent makes fewer LexPrep errors.",
            "the LexPrep errors of 7 less 1x2+5, for each problem",
            partial(evidence.fewer_errors, "LexPrep", is_alternation),
        ),
    ],
    "Masking": [
        Claim(
            "Masking the discrete part raises SSM errors.",
            "the rise for each problem",
            partial(evidence.masking_raises, "SSM", "c", is_alternation),
        ),
        Claim(
            "Masking a continuous unit raises WN2 errors.",
            "the rise for each problem, averaged over units",
            partial(evidence.masking_raises, "WN2", "z", is_agreement),
        ),
        Claim(
            "On alternations, the discrete part is the more distinct.",
            "kappa with the unmasked system: the continuous units' mean less the discrete part's. A part that says "
            "little may pass, since the decoder has never seen it all 0",
            partial(evidence.more_distinct, "c", is_alternation),
            KAPPA_MARGIN,
        ),
        Claim(
            "On alternations, that distinction grows with lexical variation.",
            _GROWTH,
            partial(evidence.distinctness_grows, "c", is_alternation),
            KAPPA_MARGIN,
        ),
        Claim(
            "On agreement, the continuous units are the more distinct.",
            "kappa with the unmasked system: the discrete part's less the continuous units' mean",
            partial(evidence.more_distinct, "z", is_agreement),
            KAPPA_MARGIN,
        ),
        Claim(
            "On agreement, that distinction grows with lexical variation.",
            _GROWTH,
            partial(evidence.distinctness_grows, "z", is_agreement),
            KAPPA_MARGIN,
        ),
    ],
}

# What the paper builds on or suggests, and does not itself test.
CHECKS = [
    Claim(
        "The joint latent leads under the released code's recipe.",
        "F1 of 1x2+5 less 7",
        partial(beats, JOINT, CONTINUOUS, recipe="released"),
    ),
    Claim(
        "The joint latent leads under the loss as printed.",
        "F1 of 1x2+5 less 7",
        partial(beats, JOINT, CONTINUOUS, recipe="paper"),
    ),
    Claim(
        "The joint latent beats its discrete part alone.",
        "F1 of 1x2+5 less 1x2, which holds one bit at most",
        partial(beats, JOINT, "1x2"),
    ),
    Claim(
        "The 32x24 array exposes a regular layout in the vector.",
        "the F1 that shuffling the dimensions costs",
        evidence.folding_helps,
    ),
    Claim(
        "The answer depends on what the discrete part says.",
        "the F1 lost when that part is taken from another problem",
        evidence.answer_needs_discrete_part,
    ),
    Claim(
        "The discrete part holds structure, and the continuous part words.",
        "how much further the errors lean from lexical to structural with the discrete part masked than with a "
        "continuous unit",
        evidence.parts_differ_in_kind,
    ),
]
