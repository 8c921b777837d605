import math

import matplotlib as mpl
import pytest

from blmlib.display import plots


@pytest.mark.parametrize(
    ("found", "shown"),
    [
        ((0.812, 0.741, 0.858), "0.81 (0.74–0.86)"),
        ((0.9996, 0.984, 1.0), "0.9996 (0.98–1.00)"),
        ((0.06, -0.001, 0.13), "0.06 (-0.00 to 0.13)"),
        ((0.0, -0.001, 0.001), "0.00 (0.00–0.00)"),
        ((0.5, math.nan, math.nan), "0.50"),
        ((math.nan, math.nan, math.nan), ""),
    ],
)
def test_rounding_claims_neither_a_perfect_score_nor_an_interval_above_zero(found, shown):
    assert plots.with_interval(dict(zip(("score", "low", "high"), found, strict=True))) == shown


def test_the_style_keeps_the_font_that_a_user_chose():
    with mpl.rc_context({"font.sans-serif": ["STIXGeneral"]}):
        plots.use_style()
        assert mpl.font_manager.findfont(mpl.font_manager.FontProperties()).endswith("STIXGeneral.ttf")
