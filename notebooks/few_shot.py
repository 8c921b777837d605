# ---
# jupyter:
#   blmlib:
#     config: blmlib.pretraining.few_shot.FewShotConfig
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: blmlib,language_info
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
#   language_info:
#     name: python
#     pygments_lexer: ipython3
# ---

# %% [markdown]
# # Does a prompt depend on where it starts?

# %% [markdown] tags=["conclusion"]
# We cannot tell from this page's twenty film reviews, because GPT-2 does little better than a guess on them even before
# it is shifted. So this page shows the method and the check that it needs, and [the next](shifted_tasks.ipynb) has the
# answer on real reviews.

# %% [markdown]
# In *few-shot prompting*, a language model is not trained on a task. It reads a few solved examples and then a
# question, and its answer is whichever word it finds likeliest to come next. {cite:t}`sinha2022` move such prompts by a
# [phase shift](phase_shift.ipynb), which adds a number to every position and inserts no text.

# %% tags=["parameters", "hide-input"]
# Parameters
task = "sst-2"  # or cola, rte, qnli, mrpc, qqp, paws, mnli
train = "examples/reviews"  # the solved examples are drawn from here
test = "examples/reviews"
columns = None  # other column names than the official ones
classes = None  # what the files' own labels mean
encoding = None  # of the files, such as cp1251; None finds it
quoting = "auto"  # csv if quotation marks enclose cells, none if they are text
header = None  # the columns of a file that has no header
test_share = None  # if train and test are one file, the share to test on
limit = None  # the examples come from at most this many training items
test_limit = None
data_seed = 0  # decides the samples

encoder = "openai-community/gpt2"  # a causal language model
precision = "float32"  # or bfloat16; on a GPU also float16
shots = 4  # solved examples before each question
prompt = None  # a prompt file of your own
calibrate = False  # take off the model's liking for one answer
chat = None  # use the chat template; None does if there is one
opening = "auto"  # the token before the prompt
shifts = "0,100,300"
pin_first = False  # leave the prompt's first token at its own position
seed = 0  # decides which examples are shown

device = "auto"  # CUDA, else MPS, else the CPU
runs = "runs"  # the folder for the record

# %% tags=["hide-input"]
from blmlib.display import figures, plots
from blmlib.display.pages import conclude, plain, say, show_table, show_text
from blmlib.pretraining.few_shot import FewShotConfig, FewShotRun
from blmlib.pretraining.shift_results import (
    answers_by_shift,
    beats_control,
    in_print,
    plot_answers,
)

plots.use_style()

# %% [markdown]
# ## What does the model read?
#
# With its defaults, this page has a few model-written film reviews, and the task is to say whether each is *positive*
# or *negative*. The solved examples are the same for every question, and at every shift.

# %%
config = FewShotConfig.from_notebook(globals())
run = FewShotRun(config)
show_text(config.prompter.shown(run.questions[0]))

# %% [markdown]
# ## Does the shift change the answers?
#
# We score each possible answer by the sum of its tokens' log-probabilities, and take the best. A model can fail by
# giving the same answer to everything, so the table also has the share of its commonest answer.

# %%
found = answers_by_shift(run.predictions)
show_table(in_print(found))

# %% tags=["hide-input"]
plot_answers(figures.one(2.4), found)
figures.show(
    "Accuracy at each shift, with 95% intervals over the questions. The dashed line always gives the commonest label.",
    "A line of accuracy against the shift.",
)
first, last = found.iloc[0], found.iloc[-1]
say(f"""Unshifted, {plain(config.model.name)} answers {first["score"]:.2f} of {len(run.questions):,} questions rightly,
where the commonest label would get {first["control"]:.2f}.""")
if len(found) > 1:
    say(f"""At a shift of {found.index[-1]} it gets {last["score"]:.2f}. It changes {last["changed"]:.0%} of its
    answers, and gives the same one to {last["commonest"]:.0%} of the questions.""")
if not beats_control(run.predictions.query("shift == 0")):
    say("""**The unshifted score is not clearly above the commonest label's, so this run cannot show what a shift
    costs.** Try more questions, other examples or another model.""")

# %% tags=["conclusion", "remove-input"]
if not config.model_dump(exclude_defaults=True, exclude={"runs", "device"}):
    conclude(
        """With these four examples, GPT-2 gives one answer to nearly every review already, and
        the shift only completes the habit. A nearly flat line like this one must not be read as "the shift is
        harmless".""",
        not beats_control(run.predictions.query("shift == 0")),
        0.8 < found["commonest"][0] < found["commonest"][100] == 1,
    )

# %% [markdown]
# ## What we learnt
#
# A prompt can be shifted like any other text, and the test is fair only if the model can do the task unshifted.
# [The next chapter](shifted_tasks.ipynb) repeats it on real reviews, with several draws of examples and with records
# like the one that this cell writes. For your own task:
#
# ```sh
# blmlib run few_shot -p task cola -p train CoLA/train.tsv -p test CoLA/dev.tsv -p shots 8
# ```

# %%
is_new = run.record()

# %% tags=["remove-input"]
kept = "" if is_new else "It had been recorded before, and stays as it was."
say(f"This run's name is `{run.identity}`. {kept}")
