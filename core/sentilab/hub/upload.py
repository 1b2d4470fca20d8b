"""Files to the Hub, in one commit, into a repo that is as private as was asked."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from sentilab.errors import OptionError, SentilabError
from sentilab.hub.client import NoSuchRepoError, api, token_to_send
from sentilab.hub.ids import check_id

_IN_A_NEW_REPO = {".gitattributes", "README.md"}


def check_target(repo: str, repo_type: str, *, private: bool, token: str | None) -> set[str] | None:
    """Check the id, the token and the visibility. Returns the repo's files, if it exists."""
    check_id(repo)
    if not token_to_send(token):
        remedy = "Run `hf auth login`, or give a token that has write access."
        raise OptionError("Publishing needs a Hub token.", "login", remedy)
    with api(repo, token) as client:
        user = client.whoami()
    if user.get("auth", {}).get("accessToken", {}).get("role") == "read":
        raise SentilabError("This token can only read. Use one that has write access.")
    try:
        return _files_in(repo, repo_type, private, token) - _IN_A_NEW_REPO
    except NoSuchRepoError:
        owners = [user["name"], *(org["name"] for org in user.get("orgs", ()))]
        if "orgs" in user and repo.partition("/")[0].lower() not in map(str.lower, owners):
            raise SentilabError(
                f"This token cannot create {repo}. Start the id with {'/ or '.join(owners)}/."
            ) from None
        return None


def commit(
    repo: str,
    repo_type: str,
    files: Mapping[str, bytes],
    *,
    message: str,
    replacing: Sequence[str],
    private: bool,
    token: str | None,
    **creation: Any,
) -> str:
    """Return the repo's URL. Old files that match a pattern in `replacing` are deleted."""
    from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete

    with api(repo, token) as client:
        url = client.create_repo(
            repo, repo_type=repo_type, private=private, exist_ok=True, **creation
        )
        # Creating a repo that exists leaves it as public as it was, so look at what is there now.
        old = _files_in(repo, repo_type, private, token) - files.keys()
        stale = [path for path in sorted(old) if any(fnmatchcase(path, p) for p in replacing)]
        operations: list[CommitOperation] = [
            *map(CommitOperationDelete, stale),
            *(CommitOperationAdd(path, content) for path, content in files.items()),
        ]
        client.create_commit(repo, operations, commit_message=message, repo_type=repo_type)
    return str(url)


def _files_in(repo: str, repo_type: str, private: bool, token: str | None) -> set[str]:
    with api(repo, token) as client:
        info = client.repo_info(repo, repo_type=repo_type)
    if private and not info.private:
        raise SentilabError(
            f"{repo} exists and is public, so nothing private was sent to it. "
            "Choose another name, or publish in public."
        )
    if info.private and not private:
        raise SentilabError(
            f"{repo} exists and is private, and making it public would also show its history. "
            "Do that in its settings on the Hub, or publish in private."
        )
    return {file.rfilename for file in getattr(info, "siblings", None) or ()}
