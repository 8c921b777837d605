# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # Speed
#
# The paper's grid is hundreds of runs. Can they be made cheap enough for a laptop, with the same
# model? A run has two costs: embedding the sentences, once, and the training step, thousands of times.
#
# Every figure here comes from a recorded benchmark. The contenders take turns in one process, and we report the
# median of the rounds' ratios with their range. `blmlib bench` measures a short form on your machine.

# %% tags=["parameters"]
# Parameters
record = None  # from blmlib bench --full --record; None is the book's own

# %% tags=["hide-input"]
import json
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import pandas as pd
import torch

from blmlib.benchmarks.bench import ratio
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.systems import ArrayLayout, EncoderDecoder
from blmlib.display import plots
from blmlib.display.pages import plain, say, show_source, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["record"])
plots.use_style()
bench = json.loads(
    Path(record or book_results() / "benchmark.json").read_text(
        encoding="utf-8"
    )
)


def times(timings: dict[str, list[float]], slow: str, quick: str) -> str:
    return "**{:.1f} times** ({:.1f} to {:.1f})".format(
        *ratio(timings, slow, quick)
    )


machine = bench["machine"]
say(f"""Measured on {machine["threads"]} threads of an {plain(machine["processor"])} with {machine["instructions"]},
under {machine["system"]} and PyTorch {plain(bench["versions"]["torch"])}, with {plain(bench["encoder"])} on
{plain(bench["data"])}.""")

# %% [markdown]
# **Nothing here has been run on a GPU.** The GPU path is the plain form below, which is tested on a CPU only. The
# same holds for half precision and for sharing GPUs among workers.
#
# ## The training step
#
# The encoder is defined by two lines of PyTorch. On a CPU it takes another route to the same numbers.

# %% tags=["remove-input"]
show_source(EncoderDecoder.encode)

# %% [markdown]
# A convolution is a product of Fourier coefficients. blmlib transforms along the context rows and along the array's
# height, as small matrix products, and convolves along the width alone. That leaves a fifth of the arithmetic. The
# decoder runs the same steps backwards, and Adam runs fused.

# %% tags=["hide-input"]
parts = pd.DataFrame(
    {
        form: pd.DataFrame(timings).median() * 1000
        for form, timings in bench["parts"].items()
    }
).T
whole = pd.DataFrame(bench["step"]).median() * 1000
axes = parts.plot.barh(
    stacked=True,
    figsize=(7, 2.1),
    color=[plots.BLUE, plots.ORANGE, plots.GREEN],
    width=0.6,
)
axes.plot(
    whole[parts.index],
    range(len(parts)),
    "|",
    color="black",
    markersize=28,
    label="the whole step",
)
axes.set(
    xlabel="milliseconds for a batch of 100, forward and backward",
    ylim=(1.6, -0.6),
)
axes.legend(
    loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, markerscale=0.4
)
plt.show()
say(f"""The whole step is {times(bench["step"], "plain", "fast")} as fast as the plain `Conv3d` and `ConvTranspose3d`
model with default Adam. The coloured parts were timed by themselves, so they need not add up to the step.""")
if record is None:
    other = json.loads(
        (book_results() / "benchmark_short.json").read_text(encoding="utf-8")
    )
    say(f"""The gain depends on the processor. On {other["machine"]["threads"]} threads of an
    {plain(other["machine"]["processor"])}, the short benchmark found the step {times(other["step"], "plain", "fast")}
    as fast. The fast form's products go to PyTorch's MKL, which uses AVX-512 on Intel's processors only.""")

# %% [markdown]
# Is it the same model? We give both forms the same weights and batch, and compare the output and every gradient.

# %%
torch.manual_seed(0)
model = EncoderDecoder(
    7, ArrayLayout.for_width(768), LatentSpec.parse("1x2+5")
).eval()
context, target = torch.randn(10, 7, 768), torch.randn(10, 768)
results = {}
for model.fast in (False, True):
    prediction = model(context).vector
    results[model.fast] = [
        prediction.detach(),
        *torch.autograd.grad((prediction * target).sum(), model.parameters()),
    ]
names = [
    "output",
    *(f"gradient of {name}" for name, _ in model.named_parameters()),
]
errors = [
    f"{(a - b).norm() / a.norm():.0e}"
    for a, b in zip(results[False], results[True], strict=True)
]
show_table(pd.DataFrame({"relative difference": errors}, index=names))

# %% [markdown]
# That is float32 rounding. In a large batch, rounding can also tip one of the millions of ReLUs over zero, which
# moves the convolution's gradient by more. In float64 the two forms agree to ten digits, and the tests hold them to
# that.
#
# ### What limits it
#
# A fifth of the arithmetic does not take a fifth of the time. What remains is many narrow matrix products, which run
# less efficiently than one large convolution, and whose intermediate arrays outgrow a core's cache. So the fast form
# also suffers more on a busy machine. These forms were tried, and were no faster:
#
# | form | why not |
# |---|---|
# | a transform along the height alone | twice the arithmetic in the main product |
# | grouped oneDNN convolutions at each frequency | setting up each call, and a slow weight gradient |
# | transforms along height and width | its main product saves less than a second inverse would cost |
# | Winograd's algorithm along the rows | about the same time, and it suits only short contexts |
# | smaller chunks of problems or channels | the products become too narrow |
# | two Python threads, with half the work each | little gain, and they compete with PyTorch's own threads |
#
# ## Embedding
#
# The released code calls the encoder once for every sentence of every problem. blmlib embeds each distinct sentence
# once, in batches of equal length that need no padding. It stops at the layer asked for, takes only the first token
# through the last layer, and on AMD processors with AVX-512 gives the matrix products to oneDNN.

# %% tags=["hide-input"]
embedding = bench["embedding"]
labels = {
    "one call a slot": "one call a slot",
    "sentence-transformers": "sentence-transformers",
    "cold": "blmlib",
}
seconds = pd.Series(
    {
        label: median(embedding[name])
        for name, label in labels.items()
        if name in embedding
    }
)
_, axes = plt.subplots(figsize=(7, 1.8))
axes.bar_label(
    axes.barh(
        seconds.index,
        seconds,
        color=[*[plots.GREY] * (len(seconds) - 1), plots.BLUE],
    ),
    fmt=" %.0f s",
)
axes.set(xlabel="seconds, from an empty cache", xlim=(0, seconds.max() * 1.15))
axes.invert_yaxis()
plt.show()
rival = "sentence-transformers" in embedding and times(
    embedding, "sentence-transformers", "cold"
)
say(f"""The {bench["problems"]:,} problems have {bench["slots"]:,} slots and {bench["sentences"]:,} distinct sentences.
blmlib is {times(embedding, "one call a slot", "cold")} as fast as one call a slot, which was timed on a sample and
scaled up. {f"Given the distinct sentences, it is {rival} as fast as sentence-transformers." if rival else ""}
From a warm cache it takes {median(embedding["warm"]):.2f} s.""")

# %% [markdown]
# ## Large data sets
#
# A problem is stored as row numbers in one table of vectors, so memory grows with the distinct sentences. Time
# should grow in line with the problems.

# %% tags=["hide-input"]
epoch = pd.DataFrame(bench["epoch"]).median().rename(int)
_, axes = plt.subplots(figsize=(7, 2.4))
axes.plot(
    [0, epoch.index[-1]],
    [0, epoch.iloc[-1]],
    color=plots.GREY,
    linestyle="--",
    label="proportional",
)
axes.plot(epoch, "o", label="measured")
axes.set(xlabel="training problems (type III)", ylabel="seconds for an epoch")
axes.legend()
plt.show()
say(f"""{epoch.index[-1] / epoch.index[0]:.0f} times the problems take {epoch.iloc[-1] / epoch.iloc[0]:.1f} times as
long.""")

# %% [markdown]
# ## Scoring sentences
#
# A masked model [scores a sentence](phase_shift.ipynb) with one pass for each token. blmlib pads nothing, and once the
# last attention is done it follows the masked token alone. minicons projects every token onto the vocabulary, and pads
# each batch, so its time depends on the batch size. A causal model needs every token, and leaves little to save.

# %% tags=["hide-input"]
scoring = json.loads(
    (book_results() / "benchmark_scoring.json").read_text(encoding="utf-8")
)
table = {
    model: {
        **{
            f"against {rival}": times(
                found["timings"], rival, "blmlib"
            ).replace("*", "")
            for rival in list(found["timings"])[1:]
        },
        "largest difference in a score": f"{found['largest_difference']:.4f} nats",
    }
    for model, found in scoring["scoring"].items()
}
show_table(pd.DataFrame(table))
say(f"""The book's own record: {scoring["sentences"]} sentences of BLiMP, with {scoring["machine"]["threads"]}
threads of an {plain(scoring["machine"]["processor"])} that has {scoring["machine"]["instructions"]}.
Loading the model counts for both.""")

# %% [markdown]
# To record the benchmarks again, on an otherwise idle machine:
#
# ```sh
# pip install sentence-transformers minicons
# blmlib bench --full --data agrf/I --record benchmark.json
# blmlib bench --scoring --data blimp --record benchmark_scoring.json
# blmlib run speed -p record benchmark.json
# ```
