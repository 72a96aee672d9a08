"""What a user of the public API and the command can see, on synthetic data.

The files beside this one hold what commit 7b5a729 gave. They are never regenerated.
"""

import inspect
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import typer

import preabridge as pb
from preabridge.cli.main import _application

HERE = Path(__file__).parent
SELECTORS = ["random", "least-popular", "most-popular", "least-voted", "most-voted", "plausible", "discreet"]
MECHANISMS = [
    *("random-suppression", "random-forgery"),
    *(f"{family}-{steps}" for family in ("optimal", "direct") for steps in ("suppression", "forgery", "both")),
]
BUILT_IN = [
    "const",
    "avg",
    "useravg",
    "itemavg",
    "random",
    "userbased",
    "itembased",
    "slopeone",
    "regsvd",
    "nmf",
    "pmf",
]
ORIGINAL_ONLY = [
    "userbased:k=5,similarity=msd,default_vote=3",
    "bpmf",
    "nlpmf:factors=2,rounds=1",
    "npca:rounds=3",
    "rank",
    "rank:loss=asymmetric",
    "sgllorma:rank=2,rounds=3,models=4",
    "spllorma:rank=2,rounds=10,models=7,threads=3",
]


class NoisyMean:
    """Draws from the global generator in both methods."""

    def fit(self, train):
        self.mean = train["rating"].mean() + np.random.normal(0, 0.1)  # noqa: NPY002

    def predict(self, users, items):
        return self.mean + np.random.normal(0, 0.1, len(users))  # noqa: NPY002


def forge_and_drop(view, rho, sigma):
    kept = view.train[view.random.random(len(view.train)) >= sigma]
    users = [user for user in view.profiles.index if view.random.random() < rho]
    return pd.concat([kept, pd.DataFrame({"user": users, "item": [view.candidates(user)[0] for user in users]})])


STUDIES = {
    "mechanisms": {"mechanisms": MECHANISMS, "algorithms": ["userbased", "regsvd:rounds=5"], "repeats": 2},
    "choices": {
        "sweeps": [
            {"mechanisms": ["optimal-suppression", "direct-suppression"], "suppress_by": SELECTORS},
            {"mechanisms": ["optimal-forgery", "direct-forgery"], "forge_by": SELECTORS},
            {"mechanisms": "RFTA", "forged_values": ["uniform", "item-mean", "item-mode", "predicted", "plausible"]},
        ]
    },
    "options": {
        "mechanisms": ["optimal-both", "direct-both"],
        "suppress_by": "least-voted",
        "forge_by": "most-popular",
        "percentage": [0.5, 1],
        "target": "uniform",
        "rank_on": "train",
        "train_ratio": 0.7,
    },
    "attacks": {"mechanisms": ["optimal-forgery", "direct-both"], "attacks": ["detect", "infer:group"]},
    "own code": {"mechanisms": forge_and_drop, "algorithms": NoisyMean},
}


def data():
    """The demo's stars depend on the processor, so the recorded ones are kept: a line a user, a digit a rating."""
    demo = pb.load("demo", first_users=50)
    stars = [float(digit) for line in (HERE / "demo-stars.txt").read_text().split() for digit in line]
    return replace(demo, matrix=demo.matrix.with_values(np.array(stars)))


def study(name):
    return pb.Study(data(), **{"rho": 0.3, "sigma": 0.4, "repeats": 1, "seed": 11} | STUDIES[name])


def study_tables(name, folder):
    results = study(name).run(folder, report=False, progress=False)
    tables = {"table": results.table.drop(columns="seconds"), "summary": results.summary.tail(3)}
    tables["users"] = results.users(results.table["cell"].iloc[-1]).head(5)
    # The digest of a user's code follows Python's bytecode.
    return {name: table.replace(r"@\w+", "@", regex=True) for name, table in tables.items()}


def comparison():
    table = pb.compare(data(), BUILT_IN, folds=2, repeats=2, baseline="useravg", seed=11)
    return table.drop(columns="seconds")


def half_stars():
    halved = pb.load(data().ratings.eval("rating = rating / 2"))
    return pb.compare(halved, ["const:value=2", "userbased", "pmf"], train_ratio=0.8, seed=11).drop(columns="seconds")


def on_the_original(algorithm):
    score = pb.evaluate(pb.load(data().ratings.query("item <= 90")), algorithm, engine="prea", seed=11)
    return score.metrics | {"rounds": score.rounds, "notes": list(score.notes)}


def signatures():
    """Of every exported function and class, and of the public methods of those classes."""
    exported = {name: getattr(pb, name) for name in pb.__all__}
    exported |= {f"policy.{name}": getattr(pb.policy, name) for name in pb.policy.__all__}
    for name, kind in list(exported.items()):
        if inspect.isclass(kind):
            del exported[name]
            if not issubclass(kind, Exception):
                exported |= {name: kind} | {f"{name}.{key}": getattr(kind, key) for key in dir(kind) if key[0] != "_"}
    return {name: _parameters(found) if callable(found) else None for name, found in exported.items()}


def _parameters(function):
    return [
        [parameter.name, parameter.kind.name, None if parameter.default is parameter.empty else repr(parameter.default)]
        for parameter in inspect.signature(function).parameters.values()
    ]


def flags(command=None, name="preabridge"):
    """Of every command: how many values each flag and argument takes, and its default."""
    command = command or typer.main.get_command(_application([]))
    arguments = [one for one in command.params if not one.opts[0].startswith("-")]
    own = {}
    for one in command.params:
        key = f"argument {arguments.index(one)}" if one in arguments else "/".join(one.opts + one.secondary_opts)
        own[key] = [getattr(one, "is_flag", False), one.nargs, one.multiple, one.required, str(one.default)]
    inner = (flags(child, f"{name} {word}") for word, child in getattr(command, "commands", {}).items())
    return {name: own} | {path: found for commands in inner for path, found in commands.items()}


def recorded(name):
    return json.loads((HERE / f"{name}.json").read_text(encoding="utf-8"))
