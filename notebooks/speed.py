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
# # How fast is blmlib?

# %% [markdown] tags=["conclusion"]
# On two processor cores, it trains the paper's solver on XLM-R's vectors about three times as fast as plain PyTorch
# does, and a sweep of notebooks costs little more than its runs do without them. It embeds and scores sentences faster
# than the usual libraries, by a factor that depends on the model. We report one processor, and have measured no GPU.

# %% [markdown]
# Seconds differ from one machine to the next, so we report *ratios*. The contenders take turns over several rounds, and
# we give the median of the rounds' ratios, with the least and the greatest in brackets.

# %% tags=["parameters", "hide-input"]
# Parameters
record = None  # from blmlib bench --record; None is the book's own

# %% tags=["hide-input"]
import json
from pathlib import Path

import pandas as pd
import torch

import blmlib
from blmlib.benchmarks.bench import ratio
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.systems import ArrayLayout, EncoderDecoder
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_source, show_table
from blmlib.experiments.parameters import require_known
from blmlib.runner.notebooks import book_results

require_known(globals(), ["record"])
plots.use_style()


def read(path: Path) -> dict:
    return json.loads(path.read_text(encoding="utf-8"))


def times(timings: dict[str, list[float]], slow: str, quick: str) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(*ratio(timings, slow, quick))


bench = read(Path(record or book_results() / "benchmark.json"))
machine = bench["machine"]
processor = [machine["processor"], machine.get("generation")]
say(f"""The processor is {plain(", ".join(filter(None, processor)))}, with {machine["instructions"]} and
{machine["threads"]} threads, under {machine["system"]} and PyTorch {plain(bench["versions"]["torch"])}. The encoder is
{plain(bench["encoder"])}.""")

# %% [markdown]
# ## How fast does the solver train?
#
# [The solver's](train.ipynb) encoder is defined by two lines of PyTorch, which we call the *plain* form. On a CPU,
# blmlib takes another route to the same numbers, the *fast* form.

# %% tags=["remove-input"]
show_source(EncoderDecoder.encode)

# %% [markdown]
# A convolution is a product of Fourier coefficients. blmlib transforms along the context's rows and along the array's
# height, and that leaves a fifth of the arithmetic. What remains is thousands of small matrix products, which suit
# PyTorch's own routines badly. So blmlib has one short loop for them, which the library llvmlite compiles for your
# processor in a fraction of a second. Several seeds of one system take a core each, and never wait for one another.

# %%
trained = {"one step": times(bench["step"], "plain", "fast")}
if runs := bench.get("training"):
    trained["one run"] = times(runs["run"], "plain", "fast")
    trained["five seeds"] = times(runs["cell"], "plain", "together")
show_table(pd.DataFrame({"times as fast as the plain form": trained}))

# %% tags=["hide-input"]
parts = pd.DataFrame(
    {form: pd.DataFrame(each).median() for form, each in bench["parts"].items()}
)
axes = (1000 * parts.T).plot.barh(
    ax=figures.one(2),
    stacked=True,
    color=[plots.BLUE, plots.ORANGE, plots.GREEN],
    legend=False,
)
axes.set(xlabel="milliseconds for a batch of 100 problems")
axes.invert_yaxis()
figures.legend_below(axes, 3)
figures.show(
    "The three largest parts of a training step. Adam is the method that updates the weights.",
    "Two bars of milliseconds, for the plain and the fast form, each cut into the encoder, the decoder and Adam.",
)
say("""Most of a step goes to the encoder's convolution, in either form. The gain is greater or less on another
processor, and for another width of vector.""")
if record is None:
    narrow = read(book_results() / "benchmark_short.json")["training"]
    say(f"""For MiniLM's vectors of {narrow["width"]} numbers, a short benchmark of one round gives
    {ratio(narrow["run"], "plain", "fast")[0]:.1f} for one run and
    {ratio(narrow["cell"], "plain", "together")[0]:.1f} for five seeds.""")

# %% [markdown]
# ## Is the fast form the same model?
#
# We give both forms the same weights and the same batch, and compare the output and every gradient.

# %%
torch.manual_seed(0)
layout, latent = ArrayLayout.for_width(768), LatentSpec.parse("1x2+5")
model = EncoderDecoder(7, layout, latent).eval()
context, target = torch.randn(10, 7, 768), torch.randn(10, 768)
results = []
for model.fast in (False, True):
    output = model(context).vector
    gradients = torch.autograd.grad((output * target).sum(), model.parameters())
    results.append([output.detach(), *gradients])
worst = max((a - b).norm() / a.norm() for a, b in zip(*results, strict=True))

# %% tags=["remove-input"]
conclude(
    f"""The largest difference is {worst:.0e} of the size of the numbers, which is what rounding to seven digits gives.
    With sixteen digits the two forms agree to ten, and the tests hold them to that. Training can still magnify a
    rounding, so a fast run and a plain one may end as far apart as two seeds do.""",
    worst < 1e-4,
)

# %% [markdown]
# ## What does a sweep add?
#
# [A sweep](../book/sweeps.md) executes a notebook for each run, with its figures. We compare the whole command, from
# its start to its end, with a loop that does the same runs in a Python process that is already running.

# %%
if sweep := bench.get("sweep"):
    added = times(sweep["timings"], "sweep", "one process")

# %% tags=["remove-input"]
if sweep:
    say(f"""For {sweep["runs"]} runs of {sweep["parameters"]["epochs"]} epochs, the sweep takes **{added}** times as
    long as the loop. Its workers keep their imports and data from run to run. And where the loop cuts each step of one
    run between the cores, the sweep gives each core a run of its own, which makes up for the notebooks.""")
else:
    say("This record has no sweep. A full benchmark does.")

# %% [markdown]
# ## How fast are sentences embedded and scored?
#
# The paper's code calls the encoder once for every sentence of every problem. blmlib embeds each different sentence
# once, in batches of equal length that need no padding. It stops at the layer that is asked for, and takes only the
# first token through that layer if no other is wanted.
#
# A masked model [scores a sentence](phase_shift.ipynb) with one pass for each token. blmlib follows only the masked
# token through the last layer. The library minicons turns every token into a prediction, so we try it in several batch
# sizes and compare with its best.
#
# On AMD processors with AVX-512, blmlib also multiplies with the library oneDNN, which uses those instructions where
# PyTorch's usual one does not. Other processors lack that part of the gain.

# %%
embedding, faster = bench["embedding"], {}
for rival in ("one call a slot", "sentence-transformers"):
    for ours, work in (("cold", "embedding"), ("bfloat16", "in bfloat16")):
        if rival in embedding and ours in embedding:
            faster[f"{work}, against {rival}"] = times(embedding, rival, ours)
scoring = bench.get("masked", {}).get("scoring", {})
if record is None:
    scoring |= read(book_results() / "benchmark_scoring.json")["scoring"]
for name, found in scoring.items():
    rivals = [each for each in found["timings"] if each != "blmlib"]
    best = min(rivals, key=lambda each: ratio(found["timings"], each, "blmlib"))
    faster[f"{name}, against {best}"] = times(found["timings"], best, "blmlib")

# %% tags=["hide-input"]
in_words = {
    name.replace("a slot", "for each sentence").split("/")[-1]: [found]
    for name, found in faster.items()
}
show_table(pd.DataFrame(in_words, index=["times as fast"]).T)
say(f"""The {bench["problems"]:,} problems have {bench["slots"]:,} sentences, of which {bench["sentences"]:,} are
different. sentence-transformers is given only those.""")
if record is None:
    largest = max(found["largest_difference"] for found in scoring.values())
    memory = bench["memory"]
    conclude(
        f"""The scores differ from those of minicons by at most {largest:.4f} nats. Nearly all of our time goes into the
        model's own matrix products, so little more can be saved in float32. GPT-2 needs a prediction at every token,
        and so gains least.""",
        largest < 0.001,
    )
    conclude(
        f"""A large vocabulary costs memory, since each token gets a number for every entry. blmlib makes those numbers
        a few tokens at a time. With {memory["vocabulary"]:,} entries and a text of {memory["long_text"]:,} tokens,
        scoring took {memory["above"] / 1e9:.2f} GB beyond the model's {memory["weights"] / 1e9:.2f} GB of weights.""",
        memory["above"] < 1e9,
    )

# %% [markdown]
# ## How fast is a model prompted?
#
# To [prompt a model](../book/prompting.md) with a matrix, we score each candidate after the same long context.
# lm-evaluation-harness reads that context again for every candidate, and blmlib reads it once. These are always the
# book's own timings.

# %%
prompts = read(book_results() / "benchmark_prompting.json")
[(prompted, found)] = prompts["prompting"].items()
rivals = [each for each in found["timings"] if each != "blmlib"]
best = min(rivals, key=lambda each: ratio(found["timings"], each, "blmlib"))

# %% tags=["remove-input"]
conclude(
    f"""With {plain(prompted)}, on {prompts["problems"]} French matrices with {prompts["candidates"]} candidates in all,
    blmlib is **{times(found["timings"], best, "blmlib")}** times as fast as {best}, which suits the harness best. Their
    scores differ by at most {found["largest_difference"]:.4f} nats.""",
    found["largest_difference"] < 0.001,
)

# %% [markdown]
# ## Does half precision change a score?
#
# The format [bfloat16](../book/hardware.md#half-precision) keeps only two or three digits. We embedded [the authors'
# agreement data](real_data.ipynb) with XLM-R in that format, and trained the joint solver again. We test it on unseen
# words, where its score is far from the ceiling. These are always the book's own records.

# %%
[half] = blmlib.load_results(book_results() / "precision")
[full] = [
    cell
    for cell in blmlib.load_results(book_results() / "agrf")
    if (cell.config["system"], cell.config["split"]) == ("1x2+5", "lexical")
]
scores = pd.DataFrame({"float32": full.score(), "bfloat16": half.score()}).T
scores.loc["no-context"] = half.score("no_context")
change, rounding = half.minus(full), half.summary["rounding"]

# %% tags=["hide-input"]
figures.bars(figures.one(1.8), scores)
figures.show(
    """The joint solver on French agreement with unseen words, by the precision of the encoder, and the control with no
    context. A black line is a 95% interval.""",
    "Three bars with intervals: float32, bfloat16 and the control.",
)
low, high = change.interval()
conclude(
    f"""In bfloat16, F1 changes by {change.value:+.3f}, with an interval from {low:+.3f} to {high:+.3f}. So we find no
    effect, and could have missed only a small one. In the first fold, rounding moved the vectors by
    {rounding["of_length"]:.1%} of their length. But XLM-R's vectors are all alike, and that is
    {rounding["of_spread"]:.0%} of what sets them apart. The two sets of runs were made on different machines, and that
    for bfloat16 had no instructions for it, so it rounded in software.""",
    -0.03 < low < 0 < high < 0.03,
)

# %% [markdown]
# ## How it was measured, and how to measure your machine
#
# The runs have the size of the training chapter's, and random vectors, which cost what real ones do. Each epoch
# includes the check on the development problems. Embedding and scoring start from an empty cache, and loading the model
# counts for all contenders. One call for each sentence is timed on a sample and scaled up. Scoring uses 64 sentences of
# BLiMP. The memory is that of a model with random weights, and leaves out the pages of its file, which the system can
# take back.
#
# `blmlib bench` takes a minute or two. The book's records came from these commands, on an otherwise idle machine:
#
# ```sh
# pip install sentence-transformers minicons
# blmlib bench --full --data agreement/I:200 --record benchmark.json
# blmlib bench --encoder sentence-transformers/all-MiniLM-L6-v2 --record benchmark_short.json
# blmlib bench --scoring --encoder openai-community/gpt2 --data blimp --record benchmark_scoring.json
# blmlib sweep book/studies/precision.yml
# blmlib run speed -p record benchmark.json
# ```
#
# The timing of prompts came from `blmlib bench --prompting --record benchmark_prompting.json`, which [needs the
# harness](../book/elsewhere.md#with-lm-evaluation-harness) beside blmlib.
#
# ```{dropdown} Other forms of the training step that we tried
# | form | why not |
# |---|---|
# | the same products in PyTorch or NumPy | they outgrow a core's cache, and each operand is first copied |
# | a transform along the height alone | twice the arithmetic in the main product |
# | grouped oneDNN convolutions at each frequency | setting up each call, and a slow weight gradient |
# | transforms along height and width | its main product saves less than a second inverse would cost |
# | Winograd's algorithm along the rows | about the same time, and it suits only short contexts |
# | a compiled loop for each size of product | a few per cent faster, and seconds to compile |
# ```

# %% tags=["remove-input"]
if "epoch" in bench:
    epoch = pd.DataFrame(bench["epoch"]).median().rename(int)
    say(f"""Time grows with the data: an epoch over {epoch.index[-1]:,} problems, which is
    {epoch.index[-1] / epoch.index[0]:.0f} times {epoch.index[0]:,}, takes {epoch.iloc[-1] / epoch.iloc[0]:.1f} times as
    long.""")

# %% [markdown] tags=["conclusion"]
# ## What we learnt
#
# Much of the speed comes from work that is left undone: products that Fourier coefficients spare, sentences that
# repeat, and predictions that nobody reads. Half precision speeds up embedding again on a processor that has it, and
# did not move the one score on which we tried it. All these ratios depend on the processor, so measure your own before
# you plan a long study.
