"""The sizes past which input is refused. docs/data.md lists them."""

MAX_TEXT_CHARACTERS = 200_000
MAX_CLASSES = 200
