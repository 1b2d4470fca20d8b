"""How repos and their revisions are named."""

import re

from sentilab.errors import SentilabError

_PART = r"\w(?:[\w.-]{0,94}\w)?"
_REPO = re.compile(rf"(?!.*(?:--|\.\.)){_PART}/{_PART}", re.ASCII)
_REVISION = re.compile(rf"{_PART}(?:/{_PART})*", re.ASCII)  # it also names a file in the cache
_TOKEN = re.compile(r"hf_[\w.-]{20,}")


def is_id(text: str) -> bool:
    """Whether this looks like owner/name or owner/name@revision."""
    return bool(_REPO.fullmatch(text.partition("@")[0]))


def id_of_link(text: str) -> str:
    """The id in a link to a model's page on the Hub. Any other text is returned as it is."""
    from huggingface_hub import constants

    sites = "|".join([re.escape(constants.ENDPOINT), r"(?:https?://)?(?:huggingface|hf)\.co"])
    link = re.fullmatch(rf"(?:{sites})/([^/]+/[^/]+)(?:/(?:tree|commit)/([^/]+))?/?", text.strip())
    return "@".join(filter(None, link.groups())) if link else text


def check_id(repo: str) -> None:
    if not _REPO.fullmatch(repo):
        raise SentilabError(
            f"{without_tokens(repo)[:200]!r} is not a Hub id, which looks like owner/name."
        )


def split_id(text: str) -> tuple[str, str]:
    """The repo and the revision of owner/name[@revision]."""
    repo, at, revision = text.strip().partition("@")
    check_id(repo)
    if at and not _REVISION.fullmatch(revision):
        raise SentilabError(f"{revision[:200]!r} is not a branch, a tag or a commit of {repo}.")
    return repo, revision or "main"


def without_tokens(text: str) -> str:
    """A token gets pasted into the wrong field, and must not come back in a message."""
    return _TOKEN.sub("hf_…", text)
