"""What mending gains."""

import math
import warnings
from statistics import mean

import preabridge as pb
from benchmarks.data import dataset
from benchmarks.measuring import Inputs, print_heading, print_row

TRAIN_RATIO, FIRST_SEED = 0.8, 11
SIMILARITIES = [
    f"{name}:similarity={one}," for name in ("userbased", "itembased") for one in ("msd", "mad", "invuserfreq")
]
OPENINGS = [
    *(f"{name}:" for name in ("userbased", "itembased", "slopeone", "regsvd", "nmf", "pmf", "bpmf", "nlpmf")),
    "spllorma:",
    *SIMILARITIES,
]


def gains(inputs: Inputs) -> None:
    data, seeds = dataset(inputs.data), range(FIRST_SEED, FIRST_SEED + inputs.runs)
    splits = {seed: data.split(TRAIN_RATIO, seed) for seed in seeds}
    print_heading(
        f"RMSE on {data}, with {TRAIN_RATIO:.0%} for training: means over {len(seeds)} splits",
        ["Algorithm", "PREA's", "Mended", "Change", "Its range"],
    )
    warnings.simplefilter("ignore", UserWarning)  # the cautions are about these very bugs
    for opening in OPENINGS:
        kept, mended = (
            [pb.evaluate(split, f"{opening}mended={choice}", seed=seed).rmse for seed, split in splits.items()]
            for choice in ("false", "true")
        )
        if any(map(math.isnan, kept)):
            print_row([f"`{opening[:-1]}`", "Undefined", f"{mean(mended):.3f}", "", ""])
            continue
        changes = [after / before - 1 for before, after in zip(kept, mended, strict=True)]
        spread = f"{min(changes):+.1%} to {max(changes):+.1%}"
        print_row([f"`{opening[:-1]}`", f"{mean(kept):.3f}", f"{mean(mended):.3f}", f"{mean(changes):+.1%}", spread])
