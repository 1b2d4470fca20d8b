"""Reading a `transformers` model's files: safetensors only, and never code."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sentilab.plugin import SentilabError, model_folder

_SAFELY = {"local_files_only": True, "trust_remote_code": False}


@contextmanager
def folder_of(encoder: str) -> Iterator[Path]:
    if (path := Path(encoder).expanduser()).is_dir():
        yield path
    else:
        with model_folder(encoder) as folder:
            yield folder


def read_tokenizer(folder: Path) -> Any:
    with _reading() as transformers:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **_SAFELY)
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(
        tokenizer.all_special_ids
    ):
        raise SentilabError("The model comes without a tokenizer.json, or files to make one from.")
    return tokenizer


def read_config(folder: Path, **changes: Any) -> Any:
    with _reading() as transformers:
        return transformers.AutoConfig.from_pretrained(folder, **_SAFELY, **changes)


def read_classifier(folder: Path, config: Any) -> tuple[Any, list[str]]:
    """The model in 32 bits, and the names of the weights that its files lack."""
    if not any(folder.glob("*.safetensors")):
        raise SentilabError(
            "The model has no .safetensors weights. Other kinds can run code, and are never read."
        )
    with _reading() as transformers:
        model, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            folder, config=config, use_safetensors=True, dtype="float32",
            ignore_mismatched_sizes=True, output_loading_info=True, **_SAFELY,
        )  # fmt: skip
    return model, sorted([*report["missing_keys"], *(key[0] for key in report["mismatched_keys"])])


@contextmanager
def _reading() -> Iterator[Any]:
    """The library, without its progress bars and advice, and with its failures in plain words."""
    import transformers
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield transformers
    except Exception as error:  # files from anywhere can trip it in any way
        reason = " ".join(str(error).split())[:300]
        if "trust_remote_code" in str(error):
            reason = "It needs code of its own, which Sentilab never runs."
        raise SentilabError(f"The model cannot be read. {reason}") from None
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
