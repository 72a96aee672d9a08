"""Attacks: classifiers that see only the published ratings, cross-validated by user."""

from preabridge.data.dataset import Dataset
from preabridge.errors import unknown_name
from preabridge.privacy.attacks.attributes import classes_of
from preabridge.privacy.perturb import Perturbation
from preabridge.privacy.threads import one_blas_thread, one_openmp_thread
from preabridge.seeds import stream

ATTACKS = ("detect", "infer:COLUMN")


def check_attack(name: str, data: Dataset) -> None:
    """Refuses an attack that is unknown, or that this data cannot support."""
    kind, _, column = str(name).partition(":")
    if kind == "infer":
        classes_of(data, column)
    elif name != "detect":
        raise unknown_name("attack", name, ATTACKS)


def run_attack(name: str, perturbation: Perturbation, seed: int) -> dict[str, float]:
    """The attack's figures, under the names of their columns in the results; NaN where undefined."""
    check_attack(name, perturbation.split.data)
    from preabridge.privacy.attacks.detect import detect
    from preabridge.privacy.attacks.infer import infer

    random = stream(seed, f"attack {name}")
    if name == "detect":
        with one_openmp_thread():
            return detect(perturbation, random)
    with one_openmp_thread(), one_blas_thread():
        return infer(perturbation, name.partition(":")[2], random)
