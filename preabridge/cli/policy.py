"""`preabridge policy`: fit, suggest, show and evaluate."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from typer.core import TyperCommand

from preabridge import policy
from preabridge.cli.console import inert, note, print_table
from preabridge.cli.options import option, passed_to
from preabridge.errors import InputError
from preabridge.policy.tables import DEMO
from preabridge.policy.words import percent
from preabridge.support.files import spare_inputs
from preabridge.support.paths import expanded
from preabridge.support.terminal import printable
from preabridge.tabular.spreadsheet import csv_text, write_csv

app = typer.Typer(
    name="policy", help="Suggest privacy policies to a new user, from demographics.", no_args_is_help=True
)


class SeveralNames(TyperCommand):
    """Once the table or model has been named, `--policy a b` can only mean `--policy a --policy b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or args[0].startswith("-"):
            return super().parse_args(ctx, args)
        repeatable = {flag for parameter in self.params if parameter.multiple for flag in parameter.opts}
        spread: list[str] = []
        flag = ""
        for word in args:
            if word.startswith("-"):
                flag = word.partition("=")[0]
            elif flag in repeatable and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)


def _growing(kind: Any, flag: str, text: str) -> Any:
    return option(kind, flag, text, panel="Growing the trees")


TABLE_HELP = "A CSV or ARFF file with a row for each user (but see --long), or demo for the synthetic example."
Table = Annotated[str, typer.Argument(metavar="TABLE", help=TABLE_HELP)]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `policy fit` wrote.")]
Names = list[str] | None
Encoding = Annotated[str | None, typer.Option("--encoding", help="The table's encoding. Default: UTF-8.")]
Cautious = Annotated[
    bool | None,
    typer.Option(
        "--cautious/--no-cautious",
        help="The median policy where it is more private than the commonest, or always the commonest. "
        "Default: cautious if the order is known.",
        show_default=False,
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]

# The option for each argument of `policy.fit` but the table. `policy.evaluate` takes them all too.
LEARNING_OPTIONS = {
    "policies": option(Names, "--policy", "The columns that hold policies; with --long, the attributes.", "COLUMN..."),
    "ignore": option(Names, "--ignore", "Columns that are not demographics.", "COLUMN..."),
    "keep": option(Names, "--keep", "Demographics that look like ids or policies, but are not.", "COLUMN..."),
    "categorical": option(Names, "--categorical", "Columns whose numbers are labels, as zip codes.", "COLUMN..."),
    "order": option(Names, "--order", "Every policy, the most private first. Caution needs it.", "POLICY..."),
    "experienced": option(
        Names, "--experienced", 'Learn only from rows that meet this rule, such as "days>=30". May repeat.', "RULE"
    ),
    "long": option(
        Names, "--long", "Read a row for each user and attribute, from these columns.", "USER,ATTRIBUTE,POLICY"
    ),
    "demographics": option(str | None, "--demographics", "With --long, a second table of the users.", "TABLE"),
    "criterion": _growing(str, "--criterion", "gain-ratio, or gain for plain information gain."),
    "prune": _growing(bool, "--prune/--no-prune", "Remove branches that only fit noise."),
    "min_branch": _growing(int | None, "--min-branch", "The fewest users that a rule may describe. Default: 5."),
    "purity": _growing(float, "--purity", "Stop where this fraction of the users agree."),
    "max_depth": _growing(int | None, "--max-depth", "The most tests from root to leaf. Default: 100."),
    "encoding": Encoding,
}


def _say_if_synthetic(table: str) -> None:
    if table == DEMO:
        note("These users are synthetic.")


def _print_json(rows: pd.DataFrame) -> None:
    print(json.dumps(rows.astype(object).where(rows.notna(), None).to_dict("records"), indent=2))


@app.command("fit", cls=SeveralNames)
@passed_to(policy.fit, LEARNING_OPTIONS)
def fit(
    table: Table,
    out: Annotated[Path, typer.Option("--out", metavar="MODEL", help="The JSON file to write.")],
    **learning: Any,
) -> None:
    """Learn a decision tree for each policy column from the other columns."""
    spare_inputs("--out", out, [table, learning["demographics"]])
    _say_if_synthetic(table)
    advisor = policy.fit(table, **learning)
    advisor.save(out)
    print(advisor)
    note(f"Wrote {out}")


def _user(words: list[str]) -> dict[str, str]:
    user: dict[str, str] = {}
    for word in words:
        parts = word.split(",")
        for part in parts if all("=" in part for part in parts) else [word]:
            name, equals, value = (text.strip() for text in part.partition("="))
            if not (name and equals):
                raise InputError(f"Expected FEATURE=VALUE, such as age=27 or 'city=Cape Town', not {part!r}.")
            if name in user:
                raise InputError(f"The feature {name!r} is given twice.")
            user[name] = value
    return user


@app.command("suggest")
def suggest(
    model: ModelFile,
    words: Annotated[
        list[str],
        typer.Argument(metavar="FEATURE=VALUE... | TABLE", help="One new user, or a table of new users."),
    ],
    out: Annotated[Path | None, typer.Option("--out", help="Write the suggestions to this CSV file.")] = None,
    cautious: Cautious = None,
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Suggest a policy for each attribute. A table of new users gives CSV."""
    is_file = os.path.isfile(words[0])  # noqa: PTH113 (Path's own raises on a long word)
    is_table = len(words) == 1 and ("=" not in words[0] or is_file)
    spare_inputs("--out", out, [model, words[0] if is_table else None])
    if out and out.suffix.lower() == ".json":
        raise InputError("--out writes CSV. For JSON, use --json and redirect the output.")
    rows = policy.load(model).suggest(words[0] if is_table else _user(words), cautious=cautious, encoding=encoding)
    if out:
        write_csv(rows, expanded(out))
        note(f"Wrote {out}")
    if as_json:
        _print_json(rows)
    elif not is_table:
        cells = rows.assign(share=rows["share"].map(percent), users=rows["users"].map("{:,}".format))
        print_table(cells[["attribute", "policy", "rule", "share", "users"]].map(printable), text_columns=3)
        for attribute, remark in zip(rows["attribute"], rows["note"], strict=True):
            if remark:
                print(printable(f"{attribute}: {remark}."))
    elif not out:
        print(inert(csv_text(rows)), end="")


@app.command("show", cls=SeveralNames)
def show(
    model: ModelFile,
    attributes: Annotated[Names, typer.Option("--attribute", metavar="NAME...", help="Default: all of them.")] = None,
    out: Annotated[Path | None, typer.Option("--out", help="Draw into this .png or .svg file.")] = None,
    depth: Annotated[int | None, typer.Option("--depth", help="Sum up what lies deeper than this.")] = None,
) -> None:
    """Print the trees, or draw them."""
    spare_inputs("--out", out, [model])
    advisor = policy.load(model)
    if advisor.experienced:
        note(str(advisor.experienced))
    if out:
        advisor.draw(out, attributes, depth=depth)
        note(f"Wrote {out}")
    else:
        print(advisor.show(attributes, depth=depth))


@app.command("evaluate", cls=SeveralNames)
@passed_to(policy.fit, LEARNING_OPTIONS)
def evaluate(
    table: Table,
    folds: Annotated[int, typer.Option("--folds", help="The number of folds.")] = 10,
    seed: Annotated[int, typer.Option("--seed", help="The same seed gives the same folds.")] = 0,
    cautious: Cautious = None,
    as_json: AsJson = False,
    **learning: Any,
) -> None:
    """Measure each attribute's accuracy by stratified cross-validation."""
    _say_if_synthetic(table)
    scores = policy.evaluate(table, folds=folds, seed=seed, cautious=cautious, **learning)
    if as_json:
        _print_json(scores)
    else:
        repeated = "plain_" if cautious is False else "cautious_"  # what accuracy and too_open already show
        scores = scores[[name for name in scores.columns if not name.startswith(repeated)]]
        fractions = {str(name): scores[name].map("{:.4f}".format) for name in scores.select_dtypes(float)}
        print_table(scores.assign(attribute=scores["attribute"].map(printable), **fractions))
        if "too_open" not in scores:
            note("With --order, this also shows how often a suggestion is more open than the user's own choice.")
