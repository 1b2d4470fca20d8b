"""Which cells of a CSV file a spreadsheet would take for formulas."""

import re

SIGNS = frozenset("=+-@\t\r")  # what a formula can start with

_HARMLESS = re.compile(r"[+-]?[\d.,]*(?:\d[eE][+-]?\d+)?%?|\s++(?:[^=+@-].*)?", re.DOTALL)
_SIGN = r"[-+*/^&<>=@:~;(]"
_ADDRESS = r"(?:\$?[a-z]{1,3}\$?\d++|\$?[a-z]{1,3}:\$?[a-z]{1,3}|r[-\d\[\]]*c[-\d\[\]]++)(?!\w)"
_OPERAND = rf'(?:{_ADDRESS}|[\d.,]++(?:e[+-]?\d++)?|"[^"]*+"|\{{[^}}]*+\}}|true|false)[%)\s]*+'
_TERM = rf"(?:{_SIGN}\s*+)++{_OPERAND}"
_COMPUTES = re.compile(rf"(?:{_TERM}(?:{_ADDRESS}\s*+)*+)++", re.IGNORECASE)
_NAME = r"(?<![\w.])[^\W\d][\w.]*+"
_REACHES_OUT = re.compile(
    rf"""\S\|\S | \|[^|!]*+![\w$]                  # another program: cmd|'/c calc'!A0
    | {_NAME}\((?![:;])                            # a function, but not a smiley: SUM(1)
    | {_NAME}\s++\(\s*+"                           # the same with a space: HYPERLINK ("a")
    | {_SIGN}\s*+{_NAME}\s++\(\s*+(?:[-+\d()]|{_ADDRESS}|{_NAME}\s*+\()
    | ['\]]\#?[!$][\w$] | !{_ADDRESS}              # a cell of another sheet or file
    | ^[-+@=\s]++[\w.\[\]$]++![\w$]                # a name in another sheet
    """,
    re.IGNORECASE | re.VERBOSE,
)


def looks_like_formula(cell: str) -> bool:
    """Whether a cell starts as a formula does, and is no plain number."""
    return cell[:1] in SIGNS and not _HARMLESS.fullmatch(cell)


def can_compute(cell: str) -> bool:
    """Whether it could also calculate, call a function or read beyond itself. `@name` cannot."""
    cell = cell.strip()
    if re.match(r"""=[-+=@(\s]*+[\w$"'{\[.]""", cell):
        return True
    reaches_out = re.search(r"[|(!$]", cell) and _REACHES_OUT.search(cell)  # the first is quick
    return bool(reaches_out or _COMPUTES.fullmatch(cell)) and looks_like_formula(cell)
