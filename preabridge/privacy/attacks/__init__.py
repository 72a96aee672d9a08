"""The table of attacks: classifiers that see only the published ratings, cross-validated by user."""

from preabridge.errors import unknown_name
from preabridge.privacy.attacks import detect, infer
from preabridge.privacy.attacks.interface import Attack
from preabridge.privacy.perturb import Perturbation
from preabridge.seeds import stream

ATTACKS: dict[str, type[Attack]] = {"detect": detect.Detect, "infer": infer.Infer}


def attack_in(text: str) -> Attack:
    name, colon, argument = text.partition(":")
    if name not in ATTACKS or colon not in ATTACKS[name].usage:
        raise unknown_name("attack", text, [kind.usage for kind in ATTACKS.values()])
    return ATTACKS[name](argument)


def run_attack(text: str, perturbation: Perturbation, seed: int) -> dict[str, float]:
    return attack_in(text).run(perturbation, stream(seed, f"attack {text}"))
