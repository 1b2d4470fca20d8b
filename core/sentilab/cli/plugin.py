from typing import Annotated

from typer import Argument, Exit, Typer

from sentilab.cli.common import Json, print_json, say

app = Typer(help="Write and check a model of your own.", no_args_is_help=True)


@app.command()
def new(
    name: Annotated[str, Argument(help="The model's name, such as my-model.")], json: Json = False
) -> None:
    """Write a small installable package, sentilab-NAME, with a working model and its test."""
    from sentilab.authoring import new_plugin

    folder = new_plugin(name)
    if json:
        print_json({"name": name, "folder": str(folder.resolve())})
        return
    say(
        f"Wrote {folder}, with a working model called {name}. Next:",
        f"  pip install -e ./{folder}",
        f"  sentilab plugin check {name}",
        f"  sentilab train {name} sample",
    )


@app.command()
def check(
    name: Annotated[str, Argument(help="A model, or a plugin for all its models.")],
    json: Json = False,
) -> None:
    """Run the checks that every model must pass. Each failure says what to change."""
    from sentilab import authoring

    findings = []
    for finding in authoring.check(name):
        findings.append(finding)
        if not json:
            say(f"{'ok' if finding.passed else 'FAILED':6}  {finding.model} {finding.check}")
            say(*(f"{'':8}{line}" for line in (finding.problem, finding.advice) if line))
    failures = sum(not finding.passed for finding in findings)
    if json:
        print_json({"passed": not failures, "findings": findings})
    else:
        say(f"{failures} failed." if failures else f"All {len(findings)} checks passed.")
    if failures:
        raise Exit(1)
