"""What `pool` hides and what it costs, and its time and memory for 70,000 users."""

import time
from collections.abc import Sequence
from statistics import fmean

import preabridge as pb
from benchmarks.data import SHAPES, dataset
from benchmarks.measuring import Inputs, peak_megabytes, print_heading, print_row
from preabridge.privacy.attacks import run_attack
from preabridge.privacy.identical import guaranteed_hidden
from preabridge.privacy.perturb import Perturbation

SEEDS = (1, 2, 3)  # pool's constants were chosen on the seeds 101 to 103
AUCS = ("infer_gender_clean_auc", "infer_gender_perturbed_auc")
SIZES = (2, 3, 5, 10)
PREDICTORS = ("userbased", "itembased", "regsvd")
RANKERS = (
    *(f"ease:regulariser={regulariser}" for regulariser in (250, 500, 1000, 2000)),
    *(f"puresvd:factors={factors}" for factors in (5, 8, 12, 20)),
    *(f"ials:regulariser={regulariser},alpha={alpha}" for regulariser, alpha in ((10, 1), (20, 1), (30, 2), (60, 2))),
)


def _scores(splits: Sequence[pb.Split], algorithms: Sequence[str], metric: str) -> dict[str, float]:
    return {
        algorithm: fmean(
            pb.evaluate(split, algorithm, metrics=metric, serve="local", seed=seed).metrics[metric]
            if "@" in metric
            else pb.evaluate(split, algorithm, metrics=metric, seed=seed).metrics[metric]
            for seed, split in zip(SEEDS, splits, strict=True)
        )
        for algorithm in algorithms
    }


def _privacy(hidden: Perturbation, seed: int) -> list[float]:
    """The share that is guaranteed, the share that is linked, and the better attacker's AUC for gender."""
    real, attributes = hidden.original, hidden.original.data.user_attributes
    figures = run_attack("link", hidden, seed)
    if attributes is not None and "gender" in attributes:
        figures |= run_attack("infer:gender", hidden, seed)
    return [
        guaranteed_hidden(real, hidden.split.train_matrix, hidden.by_user["perturbed"]),
        *(figures.get(name, float("nan")) for name in ("link_rate", *AUCS)),
    ]


def trade_off(inputs: Inputs) -> None:
    data = dataset(inputs.data)
    splits = [data.split(0.5, seed) for seed in SEEDS]
    clean = _scores(splits, PREDICTORS, "rmse")
    best_clean = max(_scores(splits, RANKERS, "ndcg@10").values())
    columns = ["Size", "Guaranteed", "Linked", "Gender's AUCs", f"RMSE: {', '.join(PREDICTORS)}", "Mean"]
    print_heading(
        f"pool on {data.name}, blind, with half for training: means over the seeds {SEEDS}",
        [*columns, "Best local nDCG@10", "Its ranker", "Ratings"],
    )
    for size in (1, *SIZES):
        mechanism = f"pool:size={size}" if size > 1 else "none"
        runs = {
            seed: pb.perturb(one, mechanism, blind=True, seed=seed) for seed, one in zip(SEEDS, splits, strict=True)
        }
        guaranteed, linked, *aucs = map(fmean, zip(*(_privacy(run, seed) for seed, run in runs.items()), strict=True))
        published = [run.split for run in runs.values()]
        rises = [rmse / clean[name] - 1 for name, rmse in _scores(published, PREDICTORS, "rmse").items()]
        ranker, best = max(_scores(published, RANKERS, "ndcg@10").items(), key=lambda pair: pair[1])
        growth = fmean(len(run.split.train_matrix) / len(run.original.train_matrix) for run in runs.values())
        privacy = [f"{guaranteed:.1%}", f"{linked:.1%}", ", ".join(f"{auc:.3f}" for auc in aucs)]
        errors = [", ".join(f"{rise:+.1%}" for rise in rises), f"{fmean(rises):+.1%}"]
        print_row([size, *privacy, *errors, f"{best:.3f} ({best / best_clean - 1:+.1%})", ranker, f"x {growth:.1f}"])


def at_scale(inputs: Inputs) -> None:
    data = SHAPES["MovieLens 10M"]()
    started = time.perf_counter()
    hidden = pb.perturb(data, "pool:size=3")
    seconds, megabytes = time.perf_counter() - started, peak_megabytes()
    guaranteed = guaranteed_hidden(hidden.original, hidden.split.train_matrix, hidden.by_user["perturbed"])
    title = "pool:size=3 on all of synthetic data of MovieLens 10M's shape, once"
    print_heading(title, ["Seconds", "Peak MB, with the data", "Published ratings", "Guaranteed"])
    print_row([seconds, megabytes, float(len(hidden.split.train_matrix)), f"{guaranteed:.1%}"])
