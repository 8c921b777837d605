"""The chapters' shared means: figures with captions, and conclusions that the results must support."""

import re

import matplotlib.pyplot as plt
import pandas as pd
import pytest

from blmlib.display import figures, pages


@pytest.fixture
def shown(monkeypatch):
    plt.switch_backend("agg")
    plt.close("all")
    outputs = []
    monkeypatch.setattr(pages, "display", lambda output: outputs.append(output.data))
    return outputs


def test_each_panel_is_an_image_with_an_alt_text_and_a_users_words_stay_text(shown):
    first, _ = figures.panels(["one", "<i>two $"])
    figures.bars(first, pd.DataFrame({"score": {"1x2+5": 0.9, "$mine": 0.5}}))
    assert [label.get_text() for label in first.get_yticklabels()] == ["joint latent", r"\$mine"]
    figures.show("A <b>caption\n    in two lines.", 'Two "bars".')
    [markup] = shown
    assert re.findall(r'alt="([^"]*)"', markup)[0] == "Two &quot;bars&quot;." and markup.count("<img ") == 2
    assert "<figcaption>A &lt;b&gt;caption in two lines.</figcaption>" in markup and "<i>" not in markup
    assert not plt.get_fignums()


def test_a_figure_has_at_most_four_panels():
    with pytest.raises(ValueError, match="at most 4 panels"):
        figures.panels("abcde")


def test_a_conclusion_is_said_only_if_every_support_holds(shown):
    pages.conclude("It holds.", True, 2 > 1)
    for supports, named in (((True, False), r"\[2\]"), ((), r"\[\]")):
        with pytest.raises(AssertionError, match=f"conditions {named}.*It fails"):
            pages.conclude("It fails.", *supports)
    assert shown == ["It holds."]
