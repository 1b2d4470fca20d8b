"""Whose token goes to the Hub."""

import os

import gradio as gr

from sentilab.errors import SentilabError
from sentilab.ui.workspace import Workspace

CAN_SIGN_IN = "OAUTH_CLIENT_ID" in os.environ


def token_field() -> gr.Textbox:
    """A Space signs visitors in; anywhere else a token can be typed. It is never sent back."""
    if CAN_SIGN_IN:
        gr.LoginButton(size="md")
    return gr.Textbox(
        label="Hub token", type="password", visible=not CAN_SIGN_IN,
        info="On your own machine, leave it empty to use your saved login.",
    )  # fmt: skip


def own_token(typed: str | None, signed_in: gr.OAuthToken | None) -> str:
    return signed_in.token if signed_in else (typed or "").strip()


def token_for(place: Workspace, typed: str | None, signed_in: gr.OAuthToken | None) -> str | None:
    """For a push. None stands for the saved login, which only its owner may use."""
    token = own_token(typed, signed_in)
    if place.is_visitor and not token:
        how = "Sign in with Hugging Face" if CAN_SIGN_IN else "Type a Hub token of your own"
        raise SentilabError(f"{how} to push.")
    return token or None
