"""Files from the Hugging Face Hub, with prompt and plain errors."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sentilab.errors import SentilabError

TIMEOUT_SECONDS = 10


class HubUnreachableError(SentilabError):
    """The Hub gave no answer about the thing asked for."""


def download(repo: str, filename: str, *, repo_type: str) -> Path:
    """The file's path in the Hub's cache. A copy that is already there also serves offline."""
    import huggingface_hub as hf

    try:
        with _plain_errors(repo, filename):
            # The download itself retries for half a minute, so first ask once.
            url = hf.hf_hub_url(repo, filename, repo_type=repo_type)
            hf.get_hf_file_metadata(url, token=_token(), timeout=TIMEOUT_SECONDS)
            return Path(hf.hf_hub_download(repo, filename, repo_type=repo_type, token=_token()))
    except HubUnreachableError:
        cached = hf.try_to_load_from_cache(repo, filename, repo_type=repo_type)
        if isinstance(cached, str):
            return Path(cached)
        raise


def list_files(repo: str, *, repo_type: str) -> list[str]:
    import huggingface_hub as hf

    with _plain_errors(repo):
        info = hf.repo_info(repo, repo_type=repo_type, token=_token(), timeout=TIMEOUT_SECONDS)
    return [file.rfilename for file in getattr(info, "siblings", None) or ()]


def _token() -> bool | None:
    """On a Space the saved token is the owner's, and visitors must not read with it."""
    return False if "SPACE_ID" in os.environ else None


@contextmanager
def _plain_errors(repo: str, filename: str = "") -> Iterator[None]:
    import httpx2
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise SentilabError(
            f"{repo} is gated. Accept its terms on the Hub, then sign in with `hf auth login`."
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise SentilabError(
            f"Found no {repo} on the Hub. Check the name; if it is private, sign in with "
            "`hf auth login`."
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise SentilabError(f"{repo} on the Hub has no file {filename}.") from error
    except errors.HFValidationError as error:
        raise SentilabError(f"{repo!r} is not a Hub id, which looks like owner/name.") from error
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        advice = "Sign in with `hf auth login`." if status in (401, 403) else "Try again later."
        raise HubUnreachableError(
            f"The Hub answered {status} when asked for {repo}. {advice}"
        ) from error
    except (httpx2.HTTPError, ConnectionError, errors.LocalEntryNotFoundError) as error:
        raise HubUnreachableError(
            f"Cannot reach the Hub to fetch {repo}. Check the connection, or use a local file."
        ) from error
    except OSError as error:
        raise SentilabError(f"Cannot fetch {repo}: {error.strerror or error}.") from error
