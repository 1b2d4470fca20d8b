"""Whose token goes to the Hub, and where a push may go."""

import os

import gradio as gr

from sentilab.errors import SentilabError
from sentilab.publishing.push import check_push
from sentilab.ui.workspace import Workspace

CAN_SIGN_IN = "OAUTH_CLIENT_ID" in os.environ
HOW_TO_SIGN_IN = "Sign in with Hugging Face" if CAN_SIGN_IN else "Type a Hub token of your own"
OWNER_HINT = "Leave it empty to use your saved login."


def token_field() -> gr.Textbox:
    """A Space signs visitors in; anywhere else a token can be typed. It is never sent back."""
    if CAN_SIGN_IN:
        gr.LoginButton(size="md")
    return gr.Textbox(label="Hub token", type="password", visible=not CAN_SIGN_IN)


def own_token(typed: str | None, signed_in: gr.OAuthToken | None) -> str:
    return signed_in.token if signed_in else (typed or "").strip()


def token_for(
    workspace: Workspace, typed: str | None, signed_in: gr.OAuthToken | None
) -> str | None:
    """For a push. None stands for the saved login, which only its owner may use."""
    token = own_token(typed, signed_in)
    if workspace.is_visitor and not token:
        raise SentilabError(f"{HOW_TO_SIGN_IN} to push.")
    return token or None


def check_empty(repo: str, private: bool, token: str | None, remedy: str) -> None:
    """Refuse a push that would replace a repo's model."""
    if check_push(repo, private=private, token=token):
        raise SentilabError(f"{repo} already holds a model, so nothing was pushed. {remedy}")
