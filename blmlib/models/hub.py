"""Ask the Hugging Face Hub for a model's small files, and say why when it cannot give them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from blmlib.errors import Unavailable

_SECONDS_FOR_AN_ANSWER = 10


def cached_file(repository: str, revision: str | None, name: str) -> Path | None:
    """The file, if the Hugging Face cache holds it. No request is made."""
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, name, revision=revision)
    return Path(found) if isinstance(found, str) else None


@lru_cache
def optional_file(repository: str, revision: str | None, name: str) -> Path | None:
    """A file that most models lack: from the cache, or from the Hub if that has it and can be reached."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    with suppress(Exception):  # the Hub client's errors share no base class
        if try_to_load_from_cache(repository, name, revision=revision) is not None:  # it is there, or known absent
            return cached_file(repository, revision, name)
        # A download would try again and again where there is no network, but only a download notes an absence.
        with suppress(errors.RemoteEntryNotFoundError):
            get_hf_file_metadata(hf_hub_url(repository, name, revision=revision), timeout=_SECONDS_FOR_AN_ANSWER)
        return Path(hf_hub_download(repository, name, revision=revision))
    return None


def config_file(repository: str, revision: str | None) -> Path:
    """The model's config.json, in a folder that is named by its commit. Only `main` is asked for again."""
    from huggingface_hub import hf_hub_download

    try:
        cached = None if revision == "main" else cached_file(repository, revision, "config.json")
        return cached or Path(hf_hub_download(repository, "config.json", revision=revision))
    except Exception as error:
        name, cause = f"{repository}@{revision}" if revision else repository, _explain(error)
        # A mirror answers for a missing revision just as it does for a missing model.
        if revision and _status(error) == 404 and optional_file(repository, None, "config.json"):
            cause = f"the Hugging Face Hub has the model, but serves no such revision as {revision!r}."
        raise Unavailable(f"Encoder {name!r} is not a folder here, and {cause}") from None


def require_access(repository: str, revision: str, names: Sequence[str]) -> None:
    """Raise the real cause if the Hub cannot give these files. transformers would only say that they are missing."""
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_url

    if any(cached_file(repository, revision, name) for name in names):
        return
    for name in names:
        try:
            get_hf_file_metadata(hf_hub_url(repository, name, revision=revision))
            return
        except errors.RemoteEntryNotFoundError:
            continue
        except Exception as error:
            raise Unavailable(f"Encoder {repository}@{revision} cannot be loaded: {_explain(error)}") from None


def _status(error: BaseException) -> int | None:
    responses = (getattr(cause, "response", None) for cause in (error, error.__cause__))
    return next((response.status_code for response in responses if response is not None), None)


def _explain(error: BaseException) -> str:
    from huggingface_hub import errors

    if isinstance(error, errors.GatedRepoError):
        return "it is gated on the Hugging Face Hub. Accept its terms there and run `hf auth login`."
    if isinstance(error, errors.RevisionNotFoundError):
        return "the Hugging Face Hub has no such revision of it. For its newest, name it as NAME@main."
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return "on the Hugging Face Hub it has no config.json, so it is not a whole transformers model."
    if isinstance(error, errors.HFValidationError):
        return "it is not a Hugging Face model name."
    if isinstance(error, OSError) and error.errno and error.filename:
        return f"the Hugging Face cache cannot be written ({error.strerror}). Set HF_HOME to another folder."
    if (status := _status(error)) is None:
        return "the Hugging Face Hub cannot be reached (no network, or offline mode) and its cache lacks it."
    if status == 429 or status >= 500:
        return f"the Hugging Face Hub is busy or down (it answered {status}). Try again later."
    return (
        f"the Hugging Face Hub does not serve a model of that name (it answered {status}). "
        "Check the spelling; for a private model, run `hf auth login`."
    )
