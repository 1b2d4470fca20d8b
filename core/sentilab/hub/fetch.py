"""Files from the Hub. A copy in the cache serves when the Hub cannot be reached."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from sentilab.errors import SentilabError, notify
from sentilab.hub.client import HubUnreachableError, Token, api, login_is_withheld
from sentilab.hub.ids import split_id
from sentilab.limits import MAX_MODEL_BYTES, MEGABYTE

_CONFIG = "config.json"


def download(repo: str, filename: str, *, repo_type: str) -> Path:
    """The file's path in the Hub's cache."""
    import huggingface_hub as hf

    try:
        with api(repo) as client:
            return Path(client.hf_hub_download(repo, filename, repo_type=repo_type))
    except HubUnreachableError as error:
        cached = hf.try_to_load_from_cache(repo, filename, repo_type=repo_type)
        if isinstance(cached, str):
            return _cached(repo, Path(cached), error)
        raise


def list_files(repo: str, *, repo_type: str) -> list[str]:
    with api(repo) as client:
        info = client.repo_info(repo, repo_type=repo_type)
    return [file.rfilename for file in getattr(info, "siblings", None) or ()]


def is_data_file(name: str) -> bool:
    """Whether a model may keep a file of this name: one that holds no pickle and no code."""
    return bool(re.fullmatch(r"\w[\w.-]*\.(json|safetensors|txt|model)", name, re.ASCII))


@contextmanager
def model_folder(
    source: str, token: Token = None, most_bytes: int = MAX_MODEL_BYTES, cache: Path | None = None
) -> Iterator[Path]:
    """A folder with the data files of owner/name[@revision], all from one commit.

    A cache answers anyone while the Hub cannot be reached, so the usual one goes only with the
    saved login. Another caller gets the `cache` that is given, or none.
    """
    is_owner = token in (None, True) and not login_is_withheld()
    with tempfile.TemporaryDirectory() as throwaway:
        yield _snapshot(source, token, most_bytes, cache or (None if is_owner else Path(throwaway)))


def _snapshot(source: str, token: Token, most_bytes: int, cache: Path | None) -> Path:
    import huggingface_hub as hf

    repo, revision = split_id(source)
    try:
        with api(repo, token) as client:
            info = client.model_info(repo, revision=revision)
            names = [file.rfilename for file in info.siblings or () if is_data_file(file.rfilename)]
            if _CONFIG not in names:
                raise SentilabError(f"{repo} has no {_CONFIG}, so it is not a model. Check the id.")
            urls = (hf.hf_hub_url(repo, name, revision=info.sha) for name in names)
            size = sum(client.get_hf_file_metadata(url=url).size or 0 for url in urls)
            if size > most_bytes:
                raise SentilabError(
                    f"{repo} is {size / MEGABYTE:,.1f} MB, "
                    f"over the limit of {most_bytes / MEGABYTE:,.1f} MB."
                )
            for name in names:
                file = Path(client.hf_hub_download(repo, name, revision=info.sha, cache_dir=cache))
            # Only now, so that a broken download leaves the revision at the last whole copy.
            ref = file.parents[2] / "refs" / revision
            with suppress(OSError):  # a read-only cache still serves
                ref.parent.mkdir(parents=True, exist_ok=True)
                ref.write_text(file.parent.name)
            return file.parent
    except HubUnreachableError as error:  # a refusal by the Hub is never answered from the cache
        if isinstance(cached := hf.try_to_load_from_cache(repo, _CONFIG, cache, revision), str):
            return _cached(repo, Path(cached), error).parent
        raise


def _cached(repo: str, file: Path, failure: SentilabError) -> Path:
    fetched = datetime.fromtimestamp(file.lstat().st_mtime)
    notify(
        f"This is a cached copy of {repo} from {fetched:%Y-%m-%d %H:%M}, which may be out of date. "
        f"{failure}"
    )
    return file
