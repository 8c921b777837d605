"""Widgets for a live notebook: choose or type a problem, move the latent, and watch the candidates re-rank."""

import html
from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets as widgets
import pandas as pd
import torch
from torch import Tensor

from blmlib.blm.analysis.explanation import Explanation, explain
from blmlib.blm.building import Trained
from blmlib.blm.problems import CORRECT, Problem
from blmlib.blm.solvers.inspection import MOST_UNITS
from blmlib.blm.solvers.latents import LatentSpec
from blmlib.blm.solvers.recipes import similarity
from blmlib.blm.solvers.rule_reader import RuleReader
from blmlib.blm.solvers.systems import EncoderDecoder, Solver
from blmlib.display.plots import BLUE, GREY
from blmlib.errors import BlmlibError, InputError, shorten, suggest
from blmlib.models.embedding import embed_views

LISTED_PROBLEMS = 200
SLIDER_REACH = 4.0


class Reading:
    """One problem as a trained encoder-decoder reads it. `units` is the latent that the context sets, with no noise.

    :param trained: A solver with a latent, as `load_solver` gives it.
    :param context: The context sentences, as many as the solver was trained on.
    :param candidates: Two or more candidate answers.

    >>> import blmlib
    >>> from blmlib.blm.analysis.explorer import Reading
    >>> from blmlib.blm.building import load_solver
    >>> encoder = "sentence-transformers/all-MiniLM-L6-v2"
    >>> cell = blmlib.solve("agreement/I:20", encoder=encoder, pooling="mean", epochs=2)
    >>> [problem] = blmlib.read_problems("agreement/I:1")
    >>> reading = Reading(load_solver(cell.records[0].folder), problem.context, problem.answers)
    >>> list(reading.units)
    ['c1', 'z1', 'z2', 'z3', 'z4', 'z5']
    >>> reading.ranking({"z1": None}).columns.tolist()  # with one unit masked
    ['sentence', 'cosine']
    """

    def __init__(self, trained: Trained, context: Sequence[str], candidates: Sequence[str]) -> None:
        solver, self.system = _encoder_decoder(trained)
        trained.require_fitting(context, candidates)
        spec, latent = trained.config.embedding, self.system.latent
        vectors = embed_views([*context, *candidates], [spec])[spec].to(self.system.to_latent.weight.device)
        with torch.no_grad():
            arrays = solver.seen(vectors[None, : len(context)]).unflatten(-1, self.system.shape)
            self._code = latent.draw(self.system.encode(arrays), self.system.temperature, noise=False).values
        self._candidates, self.candidate_vectors = list(candidates), solver.view(vectors[len(context) :])
        self.units = {
            name: float(self._code[0, at].argmax() if name[0] == "c" else self._code[0, at])
            for name, at in latent.unit_columns.items()
        }

    def ranking(self, changes: Mapping[str, float | None] | None = None) -> pd.DataFrame:
        """Each candidate `sentence` with its `cosine`, the best first.

        :param changes: A new value for some of `units`, or None to mask a unit.
        """
        with torch.no_grad():
            predicted = self.system.decode(self._code_with(changes or {}))
        cosines = similarity(predicted.cpu().double(), self.candidate_vectors[None].cpu().double(), cosine=True)[0]
        table = pd.DataFrame({"sentence": self._candidates, "cosine": cosines.numpy()})
        return table.sort_values("cosine", ascending=False, kind="stable")

    def _code_with(self, changes: Mapping[str, float | None]) -> Tensor:
        code, latent = self._code, self.system.latent
        for unit, value in changes.items():
            if unit not in self.units:
                raise InputError(f"The latent {latent} has no unit {unit!r}. {suggest(unit, self.units)}")
            if unit[0] == "c" and value not in (None, *range(latent.categories)):
                raise InputError(f"The categories of {unit} are 0 to {latent.categories - 1}, not {value}.")
            code = latent.with_unit(code, unit, value)
        return code


class Explorer(widgets.VBox):
    """A widget to show as a cell's last line. `problems` fill its list, and its text boxes take any other problem."""

    def __init__(self, trained: Trained, problems: Sequence[Problem]) -> None:
        dials = dials_of(trained, problems)
        self.trained, self.problems = trained, problems[:LISTED_PROBLEMS]
        self.reading: Reading | Explanation | None = None
        wide = {"layout": widgets.Layout(width="98%")}
        names = [(f"{n + 1}. {shorten(problem.context[0])}", n) for n, problem in enumerate(self.problems)]
        self.choice = widgets.Dropdown(options=names, description="problem", **wide)
        self.context = widgets.Textarea(description="context", rows=trained.context_length, **wide)
        self.candidates = widgets.Textarea(description="candidates", rows=len(problems[0].answers), **wide)
        self.solve = widgets.Button(description="Solve", tooltip="Read the text boxes, and reset the latent")
        self.values = {
            unit: widgets.IntSlider(max=values - 1, description=unit)
            if values
            else widgets.FloatSlider(min=-SLIDER_REACH, max=SLIDER_REACH, step=0.01, description=unit)
            for unit, values in dials.items()
        }
        self.masks = {unit: widgets.Checkbox(description="mask", indent=False) for unit in dials}
        self.result = widgets.HTML()
        sliders = [widgets.HBox([self.values[unit], self.masks[unit]]) for unit in dials]
        super().__init__([self.choice, self.context, self.candidates, self.solve, *sliders, self.result])
        self.choice.observe(self._load_chosen_problem, "value")
        self.solve.on_click(self._read_text_boxes)
        for control in (*self.values.values(), *self.masks.values()):
            control.observe(self._show_ranking, "value")
        self._load_chosen_problem()

    @property
    def changes(self) -> dict[str, float | None]:
        """What the controls ask for, as `Reading.ranking` takes it."""
        return {unit: None if self.masks[unit].value else slider.value for unit, slider in self.values.items()}

    def _load_chosen_problem(self, _: Any = None) -> None:
        problem = self.problems[self.choice.value]
        self.context.value, self.candidates.value = (
            "\n".join(" ".join(sentence.splitlines()) for sentence in part)
            for part in (problem.context, problem.answers)
        )
        self._read_text_boxes()

    def _read_text_boxes(self, _: Any = None) -> None:
        self.reading, self.result.value = None, "Embedding…"
        try:
            reading = reading_of(self.trained, _lines(self.context.value), _lines(self.candidates.value))
        except BlmlibError as error:
            self.result.value = f"<b>{html.escape(str(error))}</b>"
            return
        for unit, value in reading.units.items():
            slider = self.values[unit]
            if unit[0] == "z":
                reach = max(SLIDER_REACH, abs(value))
                slider.min, slider.max = -reach, reach
            slider.value, self.masks[unit].value = value, False
        self.reading = reading
        self._show_ranking()

    def _show_ranking(self, _: Any = None) -> None:
        if self.reading is None:
            return
        problem = self.problems[self.choice.value]
        # A label says how a candidate fails its own context, so it is void once the context is edited.
        unedited = _lines(self.context.value) == list(problem.context)
        labels = dict(zip(problem.answers, problem.labels, strict=True)) if unedited else {}
        reasons = self.reading.in_words() if isinstance(self.reading, Explanation) else []
        items = "".join(f"<li>{html.escape(line)}</li>" for line in reasons)
        listed = f'<ul class="tex2jax_ignore mathjax_ignore">{items}</ul>' if reasons else ""
        self.result.value = listed + _as_html(self.reading.ranking(self.changes), labels)


def reading_of(trained: Trained, context: Sequence[str], candidates: Sequence[str]) -> Reading | Explanation:
    """One problem as either kind of solver reads it. Both results have `units` and a `ranking`."""
    read = explain if isinstance(trained.solver, RuleReader) else Reading
    return read(trained, context, candidates)


def dials_of(trained: Trained, problems: Sequence[Problem]) -> dict[str, int]:
    """How many values each unit or variable has, and 0 for a continuous one, if an explorer can show the solver."""
    if isinstance(trained.solver, RuleReader):
        require_problems(problems)
        return {f"v{number}": size for number, size in enumerate(trained.solver.sizes, 1)}
    latent = checked_latent(trained, problems)
    return {unit: latent.categories if unit[0] == "c" else 0 for unit in latent.unit_names}


def checked_latent(trained: Trained, problems: Sequence[Problem]) -> LatentSpec:
    """The solver's latent, if an explorer can show it on these problems."""
    latent = _encoder_decoder(trained)[1].latent
    if len(latent.unit_names) > MOST_UNITS:
        raise InputError(f"The explorer shows at most {MOST_UNITS} units, and {latent} has more.")
    require_problems(problems)
    return latent


def require_problems(problems: Sequence[Problem]) -> None:
    """An explorer opens on the first."""
    if not problems:
        raise InputError("The explorer needs at least one problem to start from.")


def _encoder_decoder(trained: Trained) -> tuple[Solver, EncoderDecoder]:
    solver = trained.solver
    if not isinstance(solver, Solver) or not isinstance(solver.system, EncoderDecoder):
        raise InputError(f"The explorer needs a system with a latent, and {trained.config.system} has none to show.")
    return solver, solver.system


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _as_html(ranking: pd.DataFrame, labels: Mapping[str, str]) -> str:
    """The ranking as an HTML table. The bars span only the cosines' range, since these may differ very little."""
    low, spread = ranking["cosine"].min(), ranking["cosine"].max() - ranking["cosine"].min()
    rows = []
    for sentence, cosine in zip(ranking["sentence"], ranking["cosine"], strict=True):
        label, width = labels.get(sentence, ""), 4 + 96 * (cosine - low) / (spread or 1)
        bar = f'<div style="width:{width:.0f}px;height:12px;background:{BLUE if label == CORRECT else GREY}"></div>'
        cells = (bar, f"{cosine:.4f}", html.escape(label), html.escape(sentence))
        rows.append("<tr>" + "".join(f'<td style="padding-right:1em">{cell}</td>' for cell in cells) + "</tr>")
    # MathJax would read the text between two dollar signs.
    return f'<table class="tex2jax_ignore mathjax_ignore">{"".join(rows)}</table>'
