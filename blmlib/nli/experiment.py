"""One run, step by step, as the `nli` notebook shows it: permute, perhaps train, classify, record."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy.special import softmax
from scipy.stats import entropy

from blmlib.data.conllu_files import read_treebank
from blmlib.data.permute import bleu_2
from blmlib.data.storage import digest
from blmlib.errors import InputError
from blmlib.experiments.recording import RunOutput, TrainingRun, rounded
from blmlib.models import encoders
from blmlib.models.devices import pick_device, quicken
from blmlib.models.finetune import (
    Classifier,
    Labelled,
    Transformer,
    encode,
    finetune,
    mixed_precision_error,
    probabilities,
)
from blmlib.models.memory import moved
from blmlib.models.precision import compare_classes, measured_error, precision_mark, require_precision
from blmlib.models.prompting import FURTHER_COLUMNS, Asked, Question
from blmlib.models.training import Fit, seeded
from blmlib.nli import word_vectors
from blmlib.nli.acceptance import measures
from blmlib.nli.config import METHOD, NliConfig
from blmlib.nli.controls import CONTROLS, Controls
from blmlib.nli.minitrees import MiniTrees, Tagger
from blmlib.nli.networks import NETWORKS, PairNetwork
from blmlib.nli.pairs import Pair, in_usual_order
from blmlib.nli.questions import asked_of, every_version
from blmlib.nli.stimuli import ORIGINAL, PERMUTED, SPACED, Sides, Stimuli, scrambled, segment_pairs, spaced

TRAINING_TOKENS = 156  # a longer training pair is cut, as in the paper's code; a test pair never is
BLEU_STEP = 0.1


class NliRun(TrainingRun):
    """Tests one model on permuted pairs. Creating the run checks the parameters, the data and the labels."""

    notebook, method = "nli", METHOD

    def __init__(self, config: NliConfig) -> None:
        super().__init__(config)
        require_precision(config.precision, self.device)
        self.config, self.classes = config, in_usual_order(config.outputs)
        self.stimuli = {
            each.name: Stimuli.of(each, config.q, config.test_limit, config.data_seed, config.language)
            for each in config.tests
        }
        self._training_pairs = config.training.pairs if config.training else []
        path = config.path_of("treebank")
        self._treebank = read_treebank(path) if path else None
        if config.is_prompted:
            config.prompter.check(self.questions)
        elif config.system not in NETWORKS:
            self._check_lengths()

    @property
    def model_folder(self) -> Path:
        """Where a fine-tuned transformer is saved with the record."""
        return self.folder.parent / "models" / self.identity

    @cached_property
    def questions(self) -> list[Question]:
        """All that a prompt asks: each version of each pair, and then the pairs under the prompt's own controls."""
        versions = [each for stimuli in self.stimuli.values() for each in every_version(stimuli, self.classes)]
        return [*versions, *self.config.prompter.every_question(self._asked)]

    @cached_property
    def _asked(self) -> dict[str, list[Asked]]:
        return {name: [asked_of(pair, self.classes) for pair in each.pairs] for name, each in self.stimuli.items()}

    @cached_property
    def model(self) -> Classifier:
        """The system, untrained until `train` is called."""
        config, encoder = self.config, self.config.model
        with seeded(config.seed, "weights"):
            if config.system in NETWORKS:
                return self._build_network().to(self.device)
            assert encoder
            if config.system == "finetuned":
                return moved(Transformer.with_new_head(encoder, self.classes, config.precision), self.device)
        return self._pretrained(config.precision, self.device)

    def _pretrained(self, precision: str, device: torch.device) -> Classifier:
        assert self.config.model
        quicken(model := moved(Transformer.trained(self.config.model, precision), device))
        return model

    def _cache_key(self, precision: str) -> str:
        config = self.config
        weights = config.model.revision if config.system == "pretrained" and config.model else self.model.fingerprint()
        model = [weights, config.model_identity(), config.language, *precision_mark(precision)]
        return digest(["classes", METHOD, *model])[:32]

    def _rounding_error(self) -> dict[str, Any]:
        config, examples = self.config, [example for each in self.stimuli.values() for example in each.flat]
        if config.is_prompted:
            return config.prompter.rounding_error(self.questions, config.device)
        if config.system != "pretrained":
            return mixed_precision_error(self.model, examples)

        def classified(sample: list[Any], precision: str, device: str) -> np.ndarray:
            load = partial(self._pretrained, precision, pick_device(device))
            return probabilities(sample, self._cache_key(precision), load)

        assert config.model
        return measured_error(examples, classified, compare_classes, config.model, config.precision, config.device)

    def _train_models(self) -> Fit:
        """Train the classifier. The systems `pretrained` and `prompt` are left as they are."""
        config = self.config
        if config.system == "pretrained" or config.is_prompted:
            return Fit()
        # If only permutations had a space before the full stop, a model could learn that in place of word order.
        examples = [spaced(sides) if row % 2 else sides for row, sides in enumerate(self._training_sides)]
        targets, cut = torch.tensor(self._class_numbers(self._training_pairs)), config.dev_count
        dev, train = Labelled(examples[:cut], targets[:cut]), Labelled(examples[cut:], targets[cut:])
        schedule = config.schedule(len(train.examples))
        with self.model.cutting(TRAINING_TOKENS):
            entropy_options = (scrambled, config.entropy_weight, config.choose_by_acceptance)
            return finetune(self.model, train, dev, schedule, self._checkpoint, *entropy_options)

    @cached_property
    def probabilities(self) -> dict[str, np.ndarray]:
        """For each test set, (items, versions, classes). Outputs that have the same class are added."""
        self.train()
        if self.config.is_prompted:
            found = iter(self.config.prompter.choose(self.questions, self.config.device))
            return {
                name: softmax([[next(found).scores for _ in versions] for versions in each.versions], axis=-1)
                for name, each in self.stimuli.items()
            }
        config, key = self.config, self._cache_key(self.config.precision)
        merging = np.array([[output == name for name in self.classes] for output in config.outputs], float)
        return {
            name: (probabilities(each.flat, key, lambda: self.model) @ merging).reshape(
                len(each.pairs), config.q + 2, -1
            )
            for name, each in self.stimuli.items()
        }

    @cached_property
    def minitrees(self) -> MiniTrees | None:
        """With a treebank: the tags around each word in the training pairs, or else in the treebank itself."""
        if not self._treebank:
            return None
        training = [side.words for sides in self._training_sides for side in sides]
        return MiniTrees(Tagger(self._treebank), training or [sentence.words for sentence in self._treebank])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each test pair. It names pairs by their place in the file, and holds none of their text."""
        labelled = list(zip(self._training_sides, self._class_numbers(self._training_pairs), strict=True))
        controls = Controls(self.classes, labelled, self.config.data_seed)
        return pd.concat([self._predictions(name, controls) for name in self.stimuli], ignore_index=True)

    @cached_property
    def by_bleu(self) -> pd.DataFrame:
        """For each pair and band of BLEU-2 (its lower edge): the `permutations`, and how many were `accepted`."""
        tables = []
        for name, stimuli in self.stimuli.items():
            bleu = [
                np.mean([bleu_2(old.words, new.words) for old, new in zip(versions[ORIGINAL], sides, strict=True)])
                for versions in stimuli.versions
                for sides in versions[PERMUTED]
            ]
            columns = {
                "item": np.repeat([pair.item for pair in stimuli.pairs], self.config.q),
                "bleu": (np.floor(np.array(bleu) / BLEU_STEP + 1e-9) * BLEU_STEP).round(2),
                "accepted": self._is_correct(name, self.probabilities[name].argmax(-1))[:, PERMUTED].flatten(),
            }
            tables.append(pd.DataFrame({"test": name, **columns}))
        grouped = pd.concat(tables).groupby(["test", "item", "bleu"], sort=False)["accepted"]
        return grouped.agg(permutations="size", accepted="sum").reset_index()

    @cached_property
    def metrics(self) -> dict[str, dict[str, Any]]:
        """For each test set: every measure with its 95% interval, and the controls' measures."""
        metrics, counts = {}, (self.config.q, len(self.classes))
        for name, rows in self.predictions.groupby("test", sort=False):
            found: dict[Any, Any] = {
                key: self.stimuli[str(name)].description[key] for key in ("problems", "dropped", "unlabelled")
            }
            for measure, row in measures(rows, *counts).iterrows():
                found |= {measure: row["score"], f"{measure}_low": row["low"], f"{measure}_high": row["high"]}
            averaged = ["spaced_solved", "entropy", "entropy_spaced", "entropy_permuted", "seen"]
            averaged += [column for column in (*FURTHER_COLUMNS, "majority") if column in rows]
            found |= rows[averaged].astype(float).mean().to_dict()
            for control in CONTROLS:
                found |= measures(rows, *counts, control)["score"].add_prefix(f"{control}_").to_dict()
            metrics[str(name)] = {key: None if pd.isna(value) else rounded(value) for key, value in found.items()}
        return metrics

    def _output(self) -> RunOutput:
        config, metrics, tables = self.config, self.metrics, {"bleu": self.by_bleu}
        data = {f"test {name}": stimuli.description for name, stimuli in self.stimuli.items()}
        data |= {name: {"checksum": checksum} for name, checksum in config.files.items()}
        wording, prompting = config.prompt_for_record()
        data |= wording
        if config.training:
            data["train"] = {
                "checksum": config.training.checksum,
                "problems": len(self._training_pairs),
                "dev": config.dev_count,
            }
        if config.system == "finetuned" and isinstance(self.model, Transformer) and not self.model_folder.exists():
            self.model.save(self.model_folder)
        accuracy = rounded(self.minitrees.tagger.accuracy) if self.minitrees else None
        return RunOutput(
            data=data,
            metrics=metrics,
            predictions=self.predictions,
            fit=self._with_all_seconds(self.train()),
            embedding=config.model_for_record(),
            details={"classes": self.classes, "permutations": config.q, "tagger_accuracy": accuracy, **prompting},
            weights=self.model.state_dict() if config.system in NETWORKS else {},
            tables=tables,
        )

    @cached_property
    def _training_sides(self) -> list[Sides]:
        return segment_pairs(self._training_pairs, self.config.language)

    def _build_network(self) -> PairNetwork:
        shown = [*self._training_sides, *(each[ORIGINAL] for test in self.stimuli.values() for each in test.versions)]
        words = sorted({word for sides in shown for side in sides for word in side.words})
        if path := self.config.path_of("vectors"):
            vectors = word_vectors.from_file(words, path)
        else:
            assert self.config.model
            vectors = word_vectors.from_encoder(words, self.config.model)
        with seeded(self.config.seed, "weights"):  # loading the encoder may have drawn numbers
            return PairNetwork(self.config.system, words, vectors, len(self.classes))

    def _check_lengths(self) -> None:
        encoder = self.config.model
        assert encoder
        tokenizer = encoders.load_tokenizer(encoder)
        for stimuli in self.stimuli.values():
            for pair, versions in zip(stimuli.pairs, stimuli.versions, strict=True):
                try:
                    encode(versions[:3], tokenizer, encoder)
                except encoders.SentenceTooLong as error:
                    raise InputError(f"{pair.where}: {error} Remove the pair: none is cut short.") from None

    def _class_numbers(self, pairs: list[Pair]) -> list[int]:
        return [self.classes.index(pair.label) for pair in pairs]

    def _is_correct(self, name: str, answers: np.ndarray) -> np.ndarray:
        """Whether each of the (items, versions) answers is the item's gold label."""
        return answers == np.array(self._class_numbers(self.stimuli[name].pairs))[:, None]

    def _predictions(self, name: str, controls: Controls) -> pd.DataFrame:
        stimuli, found = self.stimuli[name], self.probabilities[name]
        right, entropies = self._is_correct(name, found.argmax(-1)), entropy(found, axis=-1)
        accepted, trained_on = right[:, PERMUTED], {(pair.premise, pair.hypothesis) for pair in self._training_pairs}
        columns = {
            "test": name,
            "item": [pair.item for pair in stimuli.pairs],
            "premise": pd.factorize(pd.Series([pair.premise for pair in stimuli.pairs]))[0],
            "words": [min(len(side.movable) for side in versions[ORIGINAL]) for versions in stimuli.versions],
            "seen": [(pair.premise, pair.hypothesis) in trained_on for pair in stimuli.pairs],
            "label": [pair.label for pair in stimuli.pairs],
            "answer": [self.classes[number] for number in found[:, ORIGINAL].argmax(-1)],
            "solved": right[:, ORIGINAL],
            "spaced_solved": right[:, SPACED],
            "accepted": accepted.sum(1),
            **{f"as_{each}": (found[:, PERMUTED].argmax(-1) == n).sum(1) for n, each in enumerate(self.classes)},
            "entropy": entropies[:, ORIGINAL],
            "entropy_spaced": entropies[:, SPACED],
            "entropy_permuted": entropies[:, PERMUTED].mean(1),
            "entropy_accepted": _mean_where(accepted, entropies[:, PERMUTED]),
        }
        for control, answers in controls.answers(stimuli).items():
            right = self._is_correct(name, answers)
            columns |= {f"{control}_solved": right[:, ORIGINAL], f"{control}_accepted": right[:, PERMUTED].sum(1)}
        if self.config.is_prompted:
            labels = pd.Series(columns["label"])
            columns |= self.config.prompter.ask(self._asked, self.config.device)[name].columns()
            columns["majority"] = (labels == labels.mode()[0]).to_numpy()
        if trees := self.minitrees:
            overlaps = np.array(
                [
                    np.mean([trees.overlap([each.words for each in side]) for side in zip(*versions, strict=True)], 0)
                    for versions in stimuli.versions
                ]
            )
            columns |= {
                "overlap": overlaps[:, ORIGINAL],
                "overlap_permuted": overlaps[:, PERMUTED].mean(1),
                "overlap_accepted": _mean_where(accepted, overlaps[:, PERMUTED]),
                "overlap_rejected": _mean_where(~accepted, overlaps[:, PERMUTED]),
            }
        table = pd.DataFrame(columns)
        return table.astype(dict.fromkeys(table.select_dtypes(float), "float32"))


def _mean_where(chosen: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each row's mean over the chosen values, or NaN where there are none."""
    return np.ma.masked_array(values, ~chosen).mean(1).filled(np.nan)
