from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from rich.text import Text
from typer import Argument, Option

from sentilab.cli import common
from sentilab.cli.common import Json, Models, plain

if TYPE_CHECKING:
    from sentilab.explain import Explanation
    from sentilab.model import Model

_WORDS_LISTED = 6


def explain(
    text: Annotated[str, Argument(help="The text to explain.")],
    models: Models = None,
    methods: Annotated[
        list[str] | None, Option("--method", help="Such as occlusion; repeat it for several.")
    ] = None,
    label: Annotated[str | None, Option(help="The class to explain. Unset: the answer.")] = None,
    flip: Annotated[bool, Option("--flip", help="Find an edit that flips the answer.")] = False,
    json: Json = False,
) -> None:
    """Show which words decide an answer, and test that account."""
    from sentilab.explain import DEFAULT_METHOD

    results = []
    for model in (chosen.for_text(text) for chosen in common.load_models(models, [text])):
        whys = [model.explain(text, method, label=label) for method in methods or [DEFAULT_METHOD]]
        edit = model.flip(text) if flip else None
        results += [
            {"model": model.name, **asdict(why)} | ({"flip": edit} if flip else {}) for why in whys
        ]
        if json:
            continue
        for why in whys:
            _show(model, why)
        if edit:
            said = f"unsure, leaning {edit.label}" if edit.unsure else edit.label
            common.say(*edit.steps, f"It says {said} ({edit.probability:.0%}) to: {edit.text}\n")
        elif flip:
            common.say("No small edit was found that flips the answer.\n")
    if json:
        common.print_json(results)


def _show(model: Model, why: Explanation) -> None:
    from sentilab.views.palette import tints

    if why.answer.label is None:
        common.say(f"{model.name} has no answer: it {why.answer.note}.", "")
        return
    remark = f" ({why.answer.note})" if why.answer.note else ""
    title = f"{model.name}, by {why.method}: {why.label} {why.probability:.0%}{remark}"
    common.output.print(plain(title), style="bold")
    # One character for one, so that the tokens' offsets still hold.
    painted = Text(plain(why.text.replace("\r", " ")))
    for token, tint in zip(why.tokens, tints(why, model.labels), strict=True):
        if tint.strength > 0.1:
            painted.stylize(f"black on {tint.on_white}", token.start, token.end)
    if why.cut_at:
        painted.stylize("dim", why.cut_at)
        mark = Text(" [stopped reading here]", "bold")
        painted = painted[: why.cut_at] + mark + painted[why.cut_at :]
    common.output.print(painted)
    for title, sign in ("For", 1), ("Against", -1):
        ranked = sorted((t for t in why.tokens if sign * t.score > 0), key=lambda t: -abs(t.score))
        words = ", ".join(f"{t.text} {abs(t.score):.2f}" for t in ranked[:_WORDS_LISTED])
        common.say(f"{title} {why.label}: {words or 'no word'}")
    common.say(why.faithfulness.reading, "")
