"""`preabridge policy`: fit, suggest, show and evaluate."""

import json
import os
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer
from typer.core import TyperCommand

from preabridge import policy
from preabridge.cli.console import note, print_table
from preabridge.errors import InputError
from preabridge.policy.collection import DEMO
from preabridge.policy.model import write_whole
from preabridge.policy.settings import PURITY
from preabridge.policy.text import printable
from preabridge.policy.words import percent
from preabridge.tabular.spreadsheet import csv_text

app = typer.Typer(
    name="policy", help="Suggest privacy policies to a new user, from demographics.", no_args_is_help=True
)

LIST_OPTIONS = ("--policy", "--ignore", "--categorical", "--order", "--attribute")


class SeveralNames(TyperCommand):
    """Once the table or model has been named, `--policy a b` can only mean `--policy a --policy b`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or args[0].startswith("-"):
            return super().parse_args(ctx, args)
        spread: list[str] = []
        option = ""
        for word in args:
            if word.startswith("-"):
                option = word.partition("=")[0]
            elif option in LIST_OPTIONS and spread[-1] != option:
                spread.append(option)
            spread.append(word)
        return super().parse_args(ctx, spread)


def _growing(flag: str, text: str) -> Any:
    return typer.Option(flag, help=text, rich_help_panel="Growing the trees")


Table = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="A CSV or ARFF file with a row for each user, or demo for the synthetic example."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `policy fit` wrote.")]
Policies = Annotated[
    list[str] | None, typer.Option("--policy", metavar="COLUMN...", help="The columns that hold policies.")
]
Ignore = Annotated[
    list[str] | None, typer.Option("--ignore", metavar="COLUMN...", help="Columns that are not demographics.")
]
Categorical = Annotated[
    list[str] | None,
    typer.Option("--categorical", metavar="COLUMN...", help="Columns whose numbers are labels, as zip codes."),
]
Order = Annotated[
    list[str] | None,
    typer.Option("--order", metavar="POLICY...", help="Every policy, the most private first. It settles ties."),
]
Encoding = Annotated[str | None, typer.Option("--encoding", help="The table's encoding. Default: UTF-8.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Criterion = Annotated[str, _growing("--criterion", "gain-ratio, or gain for plain information gain.")]
Prune = Annotated[bool, _growing("--prune/--no-prune", "Remove branches that only fit noise.")]
MinBranch = Annotated[
    int | None, _growing("--min-branch", "The fewest users on a branch. Default: 2; 1 for unpruned plain gain.")
]
Purity = Annotated[float, _growing("--purity", "Stop where this fraction of the users agree.")]
MaxDepth = Annotated[int | None, _growing("--max-depth", "The most tests from root to leaf. Default: 100.")]


def _spare_inputs(out: Path | None, *inputs: str | Path) -> None:
    for given in (Path(path).expanduser() for path in inputs):
        if out and out.expanduser().exists() and given.exists() and out.expanduser().samefile(given):
            raise InputError(f"--out would overwrite {given}. Name another file.")


def _say_if_synthetic(table: str) -> None:
    if table == DEMO:
        note("These users are synthetic.")


def _print_json(rows: pd.DataFrame) -> None:
    print(json.dumps(rows.astype(object).where(rows.notna(), None).to_dict("records"), indent=2))


@app.command("fit", cls=SeveralNames)
def fit(
    table: Table,
    out: Annotated[Path, typer.Option("--out", metavar="MODEL", help="The JSON file to write.")],
    policies: Policies = None,
    ignore: Ignore = None,
    categorical: Categorical = None,
    order: Order = None,
    criterion: Criterion = "gain-ratio",
    prune: Prune = True,
    min_branch: MinBranch = None,
    purity: Purity = PURITY,
    max_depth: MaxDepth = None,
    encoding: Encoding = None,
) -> None:
    """Learn a decision tree for each policy column from the other columns."""
    _spare_inputs(out, table)
    _say_if_synthetic(table)
    advisor = policy.fit(
        table,
        policies,
        ignore=ignore,
        categorical=categorical,
        order=order,
        criterion=criterion,
        prune=prune,
        min_branch=min_branch,
        purity=purity,
        max_depth=max_depth,
        encoding=encoding,
    )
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
    as_json: AsJson = False,
    encoding: Encoding = None,
) -> None:
    """Suggest a policy for each attribute. A table of new users gives CSV."""
    is_file = os.path.isfile(words[0])  # noqa: PTH113 (Path's own raises on a long word)
    is_table = len(words) == 1 and ("=" not in words[0] or is_file)
    _spare_inputs(out, model, *(words if is_table else []))
    if out and out.suffix.lower() == ".json":
        raise InputError("--out writes CSV. For JSON, use --json and redirect the output.")
    rows = policy.load(model).suggest(words[0] if is_table else _user(words), encoding=encoding)
    if out:
        write_whole(out.expanduser(), csv_text(rows).encode())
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
        print("\n".join(map(printable, csv_text(rows).split("\n"))), end="")


@app.command("show", cls=SeveralNames)
def show(
    model: ModelFile,
    attributes: Annotated[
        list[str] | None, typer.Option("--attribute", metavar="NAME...", help="Default: all of them.")
    ] = None,
    out: Annotated[Path | None, typer.Option("--out", help="Draw into this .png or .svg file.")] = None,
    depth: Annotated[int | None, typer.Option("--depth", help="Sum up what lies deeper than this.")] = None,
) -> None:
    """Print the trees, or draw them."""
    _spare_inputs(out, model)
    advisor = policy.load(model)
    if out:
        advisor.draw(out, attributes, depth=depth)
        note(f"Wrote {out}")
    else:
        print(advisor.show(attributes, depth=depth))


@app.command("evaluate", cls=SeveralNames)
def evaluate(
    table: Table,
    policies: Policies = None,
    folds: Annotated[int, typer.Option("--folds", help="The number of folds.")] = 10,
    seed: Annotated[int, typer.Option("--seed", help="The same seed gives the same folds.")] = 0,
    as_json: AsJson = False,
    ignore: Ignore = None,
    categorical: Categorical = None,
    order: Order = None,
    criterion: Criterion = "gain-ratio",
    prune: Prune = True,
    min_branch: MinBranch = None,
    purity: Purity = PURITY,
    max_depth: MaxDepth = None,
    encoding: Encoding = None,
) -> None:
    """Measure each attribute's accuracy by stratified cross-validation."""
    _say_if_synthetic(table)
    scores = policy.evaluate(
        table,
        policies,
        folds=folds,
        seed=seed,
        ignore=ignore,
        categorical=categorical,
        order=order,
        criterion=criterion,
        prune=prune,
        min_branch=min_branch,
        purity=purity,
        max_depth=max_depth,
        encoding=encoding,
    )
    if as_json:
        _print_json(scores)
    else:
        fractions = {name: scores[name].map("{:.4f}".format) for name in ("accuracy", "majority_accuracy")}
        print_table(scores.assign(attribute=scores["attribute"].map(printable), **fractions))
