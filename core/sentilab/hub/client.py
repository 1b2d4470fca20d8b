"""Whose token is sent, how long an answer is waited for, and what a failure is called."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from sentilab.errors import OptionError, SentilabError
from sentilab.hub.ids import without_tokens

if TYPE_CHECKING:
    import httpx2
    from huggingface_hub import HfApi

READ_SECONDS, WRITE_SECONDS = 10, 60  # of silence, not of a whole transfer

Token = str | bool | None  # a token; False for none; None for the saved login

_withheld = threading.Event()
_subject: ContextVar[str] = ContextVar("subject", default="")  # the repo, during our own calls


class HubUnreachableError(SentilabError):
    """The Hub gave no answer about the thing asked for."""


class NoSuchRepoError(OptionError):
    """It does not exist, or this token may not see it."""


def withhold_login() -> None:
    """Never again use the saved login in this process, because visitors can drive it."""
    _withheld.set()


def login_is_withheld() -> bool:
    """On a Space the saved token is the owner's, and visitors must not act with it."""
    return _withheld.is_set() or "SPACE_ID" in os.environ


def token_to_send(token: Token) -> str | None:
    from huggingface_hub import get_token

    if token is None or token is True:
        token = not login_is_withheld() and get_token()
    sent = token.strip() if isinstance(token, str) else ""
    if not re.fullmatch(r"[!-~]*", sent):  # the HTTP library would quote it in its complaint
        raise SentilabError("The token holds a character that no token has. Copy it again.")
    return sent or None


@contextmanager
def api(repo: str, token: Token = None) -> Iterator[HfApi]:
    """A client, whose every failure becomes a SentilabError that holds no token."""
    import httpx2
    from huggingface_hub import HfApi, errors, get_session

    sent = token_to_send(token)
    # The session is adapted and not replaced, which would lose a user's proxy and certificates.
    session = get_session()
    session.send = partial(_send_once, session)  # type: ignore[method-assign]
    before = _subject.set(repo)
    try:
        yield HfApi(token=sent or False)
    except (httpx2.HTTPError, errors.XetDownloadError, OSError, RuntimeError, ValueError) as error:
        raise _explain(error, repo, sent) from None
    finally:
        _subject.reset(before)


def _send_once(session: httpx2.Client, request: httpx2.Request, **options: Any) -> httpx2.Response:
    """Left alone, the library waits for ever on some calls, and sleeps for minutes on others."""
    import httpx2

    send, repo = partial(type(session).send, session, request, **options), _subject.get()
    if not repo:
        return send()
    seconds = READ_SECONDS if request.method in ("GET", "HEAD") else WRITE_SECONDS
    request.extensions["timeout"] = httpx2.Timeout(seconds, connect=READ_SECONDS).as_dict()
    try:
        response = send()
    except httpx2.TransportError as error:
        raise _explain(error, repo) from None
    if (status := response.status_code) in (408, 429) or status >= 500:
        response.close()
        advice = "That is its rate limit: wait five minutes." if status == 429 else "Try later."
        raise HubUnreachableError(f"The Hub answered {status} when asked about {repo}. {advice}")
    return response


def _explain(error: Exception, repo: str, token: str | None = None) -> SentilabError:
    import httpx2
    from huggingface_hub import errors

    def quote(text: str) -> str:
        return without_tokens(text.replace(token, "…") if token else text)[:300]

    repo, sign_in = quote(repo), "Sign in with `hf auth login`, or give a token."
    match error:
        case errors.GatedRepoError():
            return OptionError(f"{repo} is gated: accept its terms on the Hub.", "login", sign_in)
        case errors.RepositoryNotFoundError():
            return NoSuchRepoError(
                f"Found no {repo} on the Hub: the name is wrong, or it is private.",
                "login",
                sign_in,
            )
        case errors.RevisionNotFoundError():
            return SentilabError(f"{repo} has no such revision. Name a branch, a tag or a commit.")
        case errors.RemoteEntryNotFoundError():
            name = error.response.request.url.path.rpartition("/")[2]
            return SentilabError(f"{repo} on the Hub has no file {name}.")
        case errors.HfHubHTTPError():
            status = error.response.status_code
            advice = {
                401: "The token is wrong or has expired.",
                402: "This needs a paid plan. A free account gets Spaces on zero-gpu only.",
                403: "The token may not do this. Check the owner's name, and use a token that "
                "has access there: write access, to push.",
                404: "Check the name.",
            }.get(status, "Try later.")
            said = f" It said: {quote(error.server_message)}" if error.server_message else ""
            cause = f"The Hub answered {status} when asked about {repo}. {advice}{said}"
            return OptionError(cause, "login", sign_in) if status == 401 else SentilabError(cause)
        case errors.HFValidationError():
            return SentilabError(f"{repo!r} is not a Hub id, which looks like owner/name.")
        case errors.OfflineModeIsEnabled():
            return HubUnreachableError(f"Cannot reach the Hub for {repo}: HF_HUB_OFFLINE is set.")
        case httpx2.TimeoutException():
            return HubUnreachableError(
                f"The Hub did not answer in time about {repo}. Check the connection and try again."
            )
        case httpx2.HTTPError() | ConnectionError() | errors.LocalEntryNotFoundError():
            return HubUnreachableError(
                f"Cannot reach the Hub for {repo}. Check the connection and try again."
            )
    reason = getattr(error, "strerror", None) or quote(" ".join(str(error).split()))
    return SentilabError(f"The exchange with the Hub about {repo} failed: {reason}")
