"""What a report says of a prompted model, from the entry `prompting` of its record."""

import re
from collections.abc import Mapping
from typing import Any

from blmlib.display.prose import counted


def how_it_was_asked(model: str, prompting: Mapping[str, Any], with_layout: bool = True) -> str:
    """A few sentences for a methods section. They quote the prompt, with its slots in braces."""
    answer = "letter in a list of the options" if prompting["answer_by"] == "letter" else "own words"
    shots = f"{counted(prompting['shots'], 'solved example')} from training" if prompting["shots"] else "no examples"
    opening = "no opening token" if prompting["opening"] == "none" else f"the opening token {prompting['opening']}"
    layout = ", in its chat template" if prompting["chat"] else f", as plain text with {opening}"
    parts = (re.sub(r"\n+", " / ", prompting[part]) for part in ("instruction", "question", "reply"))
    names = "; ".join(f"{word} for {label}" for label, word in (prompting["names"] or {}).items())
    worded = f" The classes were worded as {names}." if names else ""
    return f"""We prompted {model} with {shots}{layout if with_layout else ""}, and took the option whose {answer} got
    the highest log-probability. A tie is a miss. The prompt was “{" / ".join(filter(None, parts))}”, where a stroke is
    a line break.{worded}"""


def what_was_asked_again(prompting: Mapping[str, Any], context: str, shuffled: str) -> str:
    """A sentence on a prompt's controls. `context` is what is left out, and `shuffled` says what is reordered."""
    rotated = (
        ", and with the options rotated, so that each has another letter" if prompting["answer_by"] == "letter" else ""
    )
    return f"""A prompted model was asked each item again without {context} (no context), with {shuffled} (shuffled
    rows){rotated}."""
