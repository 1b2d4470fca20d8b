"""Files from the Hub. A copy in the cache serves when the Hub cannot be reached."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from sentilab.errors import SentilabError, notify
from sentilab.hub.client import HubUnreachableError, Token, asking
from sentilab.hub.ids import split_id
from sentilab.limits import MEGABYTE


def download(repo: str, filename: str, *, repo_type: str) -> Path:
    """The file's path in the Hub's cache."""
    import huggingface_hub as hf

    try:
        with asking(repo) as api:
            return Path(api.hf_hub_download(repo, filename, repo_type=repo_type))
    except HubUnreachableError as error:
        cached = hf.try_to_load_from_cache(repo, filename, repo_type=repo_type)
        if isinstance(cached, str):
            return _cached(repo, Path(cached), error)
        raise


def list_files(repo: str, *, repo_type: str) -> list[str]:
    with asking(repo) as api:
        info = api.repo_info(repo, repo_type=repo_type)
    return [file.rfilename for file in getattr(info, "siblings", None) or ()]


def snapshot(
    source: str, names: Sequence[str], *, token: Token, most_bytes: int, cache: Path | None
) -> Path:
    """A folder with these files of a model repo, all from one commit of owner/name[@revision].

    `cache` is the Hub's usual one if None. A refusal by the Hub is never answered from it.
    """
    import huggingface_hub as hf

    repo, revision = split_id(source)
    try:
        with asking(repo, token) as api:
            commit, size = revision, 0
            for name in names:
                about = api.get_hf_file_metadata(url=hf.hf_hub_url(repo, name, revision=commit))
                if about.commit_hash is None or about.size is None:
                    raise ConnectionError  # something answered in the Hub's place
                commit, size = about.commit_hash, size + about.size
            if size > most_bytes:
                raise SentilabError(
                    f"{repo} is {size / MEGABYTE:,.1f} MB, "
                    f"over the limit of {most_bytes / MEGABYTE:,.1f} MB."
                )
            for name in names:
                file = Path(api.hf_hub_download(repo, name, revision=commit, cache_dir=cache))
            # Only now, so that a broken download leaves the revision at the last whole copy.
            ref = file.parents[2] / "refs" / revision
            with suppress(OSError):  # a read-only cache still serves
                ref.parent.mkdir(parents=True, exist_ok=True)
                ref.write_text(commit)
            return file.parent
    except HubUnreachableError as error:
        cached = [hf.try_to_load_from_cache(repo, name, cache, revision) for name in names]
        if all(isinstance(file, str) for file in cached):
            return _cached(repo, Path(str(cached[0])), error).parent
        raise


def _cached(repo: str, file: Path, failure: SentilabError) -> Path:
    fetched = datetime.fromtimestamp(file.lstat().st_mtime)
    notify(
        f"This is a cached copy of {repo} from {fetched:%Y-%m-%d %H:%M}, which may be out of date. "
        f"{failure}"
    )
    return file
