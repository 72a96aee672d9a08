"""Stores with made-up numbers, so that a test knows what the report should say."""

import math

import numpy as np

from preabridge.privacy.mechanisms import MECHANISMS
from preabridge.privacy.mechanisms.interface import ERRORS
from preabridge.report.chart import compose, own_settings
from preabridge.results.results import Results
from preabridge.study.store import CellRecord, Store, pack_users

USERS = 101
SETTING = {"mechanism": "optimal-forgery", "suppress_by": "", "forge_by": "random", "forged_values": "uniform"}
SETTING |= {"target": "population", "percentage": 1.0, "rho": 0.0, "sigma": 0.0}
SUPPRESSION = {"mechanism": "optimal-suppression", "suppress_by": "random", "forge_by": "", "forged_values": ""}


def point(losses, realised=0.0, promised=None, measures=None, **setting):
    """`losses` has each algorithm's RMSE loss, or None where it is undefined. A promise means that there are tuples."""
    figures = {"losses": losses, "realised": realised, "promised": promised, "measures": measures or {}}
    return figures | {"setting": SETTING | setting}


def stored(folder, points, *, repeats=1, wobble=0.0, finished=None, name="made up", notes="", **facts):
    """Unperturbed, RMSE is 1 and MAE 0.5. Each later repeat adds `wobble` to the losses."""
    cells, rows = {}, []
    algorithms = list(dict.fromkeys(label for each in points for label in each["losses"]))
    cells["none"] = point(dict.fromkeys(algorithms, 0.0), measures=facts.pop("unperturbed", None))
    for each in points:
        setting = each["setting"]
        key = " ".join(map(str, setting.values())) if setting["rho"] or setting["sigma"] else "none"
        cells.setdefault(key, each)
        rows.append(setting | {"cell": key, "algorithms": list(each["losses"])})
    data = {"name": name, "hash": "abc123", "users": USERS, "items": 20, "ratings": 2000, "scale": "1 to 5"}
    definition = {"seed": 0, "repeats": repeats, "train_ratio": 0.5, "target": "population", "rank_on": "all"}
    info = {
        "kind": "study",
        "cells": len(cells) * repeats,
        "baseline": "none",
        "warnings": facts.pop("warnings", []),
        "definition": definition | {"attacks": facts.pop("attacks", []), "algorithms": algorithms, "sweeps": []},
        "data": data | {"categories": [name, "drama"], "is_movielens_100k": False},
        "engine": {"name": "builtin"},
        "mended": dict.fromkeys(algorithms, True),
    }
    facts |= {"identity": {"rules": "mended", "revisions": {name: one.revision for name, one in MECHANISMS.items()}}}
    folder.mkdir(exist_ok=True)
    Store.create(folder, {"info": info, "points": rows, "user_ids": list(range(USERS)), "versions": [], **facts})
    records = [
        _record(repeat + 1, key, each, wobble * repeat * (key != "none"), notes)
        for repeat in range(repeats)
        for key, each in cells.items()
    ]
    with Store.open(folder) as store:
        for record in records[:finished]:
            store.add(record)
    return Results(folder)


def _record(repeat, key, each, wobble, notes):
    realised, promised, setting = each["realised"], each["promised"], each["setting"]
    rates = {"forgery": setting["rho"], "suppression": setting["sigma"]}
    errors = {name: math.nan if promised is None or not rates[name.split("_")[-1]] else 0.055 for name in ERRORS}
    errors = dict.fromkeys(ERRORS, 0.0) if key == "none" else errors
    measures = {
        "risk_reduction": realised if promised is None else promised,
        "realised_risk_reduction": realised,
        "users_worse_off": 0.0,
        "changed_share": 1.5 * setting["rho"] + setting["sigma"],
    }
    users = {
        "perturbed": np.ones(USERS, bool),
        "risk_before": np.ones(USERS),
        "realised_risk": 1 - realised * np.linspace(0.5, 1.5, USERS),
        **{name: np.full(USERS, error) for name, error in errors.items()},
    }
    scores = {}
    for label, loss in each["losses"].items():
        scores[label] = {"engine": "builtin", "status": "undefined", "reason": "Nothing to learn.", "notes": notes}
        if loss is not None:
            scores[label] |= {"status": "ok", "reason": "", "rmse": 1 + loss + wobble, "mae": 0.5 + loss + wobble}
    return CellRecord(repeat, key, measures | errors | each["measures"], scores, pack_users(users))


def panels_of(chart):
    with own_settings():
        return compose(chart, "").axes


def trade_off(folder, **options):
    """a and b have different favourites within 1%, and share only the mild setting."""
    points = [
        point({"a": 0.0, "b": 0.0}),
        point({"a": 0.002, "b": 0.008}, realised=0.4, promised=0.45, rho=0.1),
        point({"a": 0.009, "b": 0.03}, realised=0.7, promised=0.9, rho=0.2),
        point({"a": 0.05, "b": None}, realised=0.6, promised=1.0, rho=0.3),
        point({"a": 0.0, "b": 0.0}, **SUPPRESSION),
        point({"a": 0.02, "b": -0.001}, realised=0.5, promised=0.6, sigma=0.5, **SUPPRESSION),
        point({"a": 3.0, "b": 0.001}, realised=-0.3, promised=0.67, sigma=0.8, **SUPPRESSION),
    ]
    return stored(folder, points, **options)


def attacked(folder, **options):
    """Forgery looks best at face value, and suppression is best under attack."""

    def survives(hidden, linked):
        return {"recover_hidden": hidden, "link_rate": linked}

    points = [
        point({"a": 0.0, "b": 0.0}),
        point({"a": 0.001, "b": 0.002}, realised=0.86, rho=0.3, measures=survives(0.07, 0.95)),
        point({"a": 0.0, "b": 0.0}, **SUPPRESSION),
        point({"a": 0.005, "b": 0.009}, realised=0.4, sigma=0.5, measures=survives(0.3, 0.6), **SUPPRESSION),
        point({"a": 0.05, "b": 0.15}, realised=0.5, sigma=0.8, measures=survives(0.6, 0.2), **SUPPRESSION),
    ]
    return stored(folder, points, attacks=["link:known=8", "recover"], unperturbed=survives(0.01, 0.9), **options)
