"""What a report on matrices says first: the gain over the strongest control, and whether surface cues are enough."""

from collections.abc import Iterator, Mapping, Sequence

from blmlib.blm.analysis.captions import NEARLY_ALL, DataNames, system_label
from blmlib.blm.analysis.cell import BlmCell
from blmlib.blm.analysis.controls import (
    LAYER_0,
    NO_CONTEXT,
    SINGLE_ROW,
    SURFACE,
    UNTRAINED,
    Control,
    strongest,
)
from blmlib.blm.analysis.report_runs import ReportRuns
from blmlib.blm.analysis.study import BEST_SHORTCUT, Study
from blmlib.blm.analysis.verdicts import MARGIN
from blmlib.display.pages import plain
from blmlib.display.plots import as_score, with_interval
from blmlib.display.prose import listed
from blmlib.experiments.stats import Estimate

MUCH = 0.5  # of the way from chance to the system's score
CLEARLY_ABOVE_CHANCE = 0.15
_NO_ENCODER_CONTROL = """**No control here shows what the encoder adds.** There is no run on an untrained encoder or on
layer 0, and the words alone may be enough for a high score."""


def first_screen(report: ReportRuns, names: DataNames) -> list[str]:
    """The `headline` of each task, and what the audits flag. No paragraph comes twice."""
    paragraphs = [
        paragraph
        for task, solvers in report.solvers.items()
        if solvers
        for paragraph in headline(task, solvers, report.controls, names.tested(solvers[0]))
    ]
    paragraphs.sort(key=lambda paragraph: paragraph == _NO_ENCODER_CONTROL)
    if flags := [f"{name} ({', '.join(found.flagged)})" for name, found in report.audits.items() if found.flagged]:
        paragraphs.append(f"The audit below flags {plain(listed(flags))}.")
    return list(dict.fromkeys(paragraphs))


def headline(
    task: str,
    solvers: Sequence[BlmCell],
    controls: Mapping[BlmCell, Mapping[str, Control]],
    tested: str,
) -> Iterator[str]:
    """Paragraphs in Markdown on one task. Its best system is set against the controls of all its systems."""
    trained = [cell for cell in solvers if cell.kind != "prompt"]
    best = Study.best_on_development(trained) or solvers[0]
    pooled = [control for cell in trained or solvers[:1] for control in controls[cell].values()]
    rival = strongest(pooled)
    if (gain := rival.gain_of(best)) is None:
        return
    if _is_clear(gain):
        verdict = f"the gain over the strongest control is {_in_words(gain)}.**"
    else:
        verdict = f"""there is no {"clear " if gain.value > 0 else ""}gain over the strongest control.** The difference
        is {_in_words(gain)}."""
    layer = "" if best.layer is None else f" on layer {best.layer}"
    chosen = ", which did best on the development problems," if len(trained) > 1 else ""
    yield f"""**{plain(task)}: {verdict} The {plain(system_label(best.system))}{layer}{chosen} scores
    {with_interval(best.share())} on {plain(tested)}, and {describe(rival)} scores {with_interval(rival.share())}.
    {"" if rival.kind in SURFACE else _from_pretraining(best, pooled)}"""
    yield from _warnings(best, pooled, plain(tested))


def _from_pretraining(best: BlmCell, controls: Sequence[Control]) -> str:
    """For a strongest control that takes the context away, and so does not say what the encoder adds."""
    surface = [control for control in controls if control.kind in SURFACE]
    if not surface or (gain := (rival := strongest(surface)).gain_of(best)) is None:
        return ""
    verdict = "do help" if _is_clear(gain) else "do not clearly help"
    return f"""That control asks whether the whole context is needed. **The encoder's trained layers {verdict}:** the
    difference from {describe(rival)} is {_in_words(gain)}."""


def _is_clear(gain: Estimate) -> bool:
    return gain.interval()[0] > 0 and gain.value >= MARGIN


def _in_words(gain: Estimate) -> str:
    value, low, high = gain.bounded().values()
    return f"{value:z.2f} ({low:z.2f} to {high:z.2f})"


def describe(control: Control) -> str:
    """A control in Markdown, as in `the matcher on layer 0`."""
    system = f"the {plain(system_label(control.system))}"
    return {
        UNTRAINED: f"{system} on an untrained encoder",
        LAYER_0: f"{system} on layer 0",
        SINGLE_ROW: f"{system} on row {control.cell.options['context_rows']} alone",
        NO_CONTEXT: "the control with no context",
        BEST_SHORTCUT: f"the shortcut “{control.cell.best_shortcut}”",
    }[control.kind]


def _warnings(best: BlmCell, controls: Sequence[Control], tested: str) -> Iterator[str]:
    def best_of(*kinds: str) -> tuple[float, str]:
        if not (found := [control for control in controls if control.kind in kinds]):
            return 0.0, ""
        score = (control := strongest(found)).outcomes.mean()
        text = describe(control)
        return score, f"{text[0].upper()}{text[1:]} scores {as_score(score)} on {tested}"

    score, said = best_of(*SURFACE)
    chance = best.predictions["chance"].mean()
    if score >= NEARLY_ALL:
        yield f"""**Warning. Surface cues solve this set.** {said}, from the words and their places alone. So a high
        score here says nothing of what the encoder's layers learnt in pre-training."""
    elif score - chance >= max(CLEARLY_ABOVE_CHANCE, MUCH * (best.f1_by_run.mean() - chance)):
        yield f"""**Warning. Surface cues go far on this set.** {said}, from the words and their places alone, where
        chance is {chance:.2f}. Only what lies above that can be credited to the encoder's trained layers."""
    elif not said and best.kind != "prompt":
        yield _NO_ENCODER_CONTROL
    if (blind := best_of(NO_CONTEXT, BEST_SHORTCUT))[0] >= NEARLY_ALL:
        yield f"**Warning. The candidates give the answer away.** {blind[1]}, and never reads the context."
    elif (row := best_of(SINGLE_ROW))[0] >= NEARLY_ALL:
        yield f"**Warning. One row decides.** {row[1]}, so a high score does not show that a pattern was followed."
