"""The table of attacks. Of the users whom it judges, an attacker sees only the published ratings."""

from collections.abc import Iterable, Sequence

from preabridge.errors import InputError, unknown_name
from preabridge.privacy.attacks import detect, infer, link, recover
from preabridge.privacy.attacks.interface import Attack, Gauge
from preabridge.privacy.attacks.own import OwnAttack, own_gauges
from preabridge.privacy.perturb import Perturbation
from preabridge.support.seeds import stream

# Settings are ranked by the first of these that a study ran.
ATTACKS: dict[str, type[Attack]] = {
    "recover": recover.Recover,
    "detect": detect.Detect,
    "link": link.Link,
    "infer": infer.Infer,
}


def attack_in(given: object) -> Attack:
    """From text such as `link:known=4` or `mine.py:f`, or from a user's function."""
    if isinstance(given, Attack):
        return given
    usages = [kind.usage for kind in ATTACKS.values()]
    if isinstance(given, str):
        name, colon, argument = given.strip().partition(":")
        if name in ATTACKS and colon in ATTACKS[name].usage:
            return ATTACKS[name](argument)
        if name in ATTACKS or not (colon or name.endswith(".py")):
            raise unknown_name("attack", given, usages)
    attack = OwnAttack.of(given, f" The built-in attacks are: {', '.join(usages)}.")
    if attack.label in ATTACKS:
        raise InputError(f"A built-in attack is called {attack.label}. Give yours another name.")
    return attack


def attacks_in(given: Iterable[object]) -> list[Attack]:
    """Each once. Two that would fill the same column are refused."""
    attacks = list(dict.fromkeys(map(attack_in, given)))
    owners: dict[str, Attack] = {}
    for attack in attacks:
        for name in (attack.label, *(gauge.column for gauge in attack.gauges)):
            if (other := owners.setdefault(name, attack)) is not attack:
                raise InputError(f"The attacks {other.label} and {attack.label} would share their columns. Keep one.")
    return attacks


def run_attack(given: object, perturbation: Perturbation, seed: int) -> dict[str, float]:
    attack = attack_in(given)
    return attack.run(perturbation, stream(seed, f"attack {attack.label}"))


def stored_gauges(labels: Iterable[str], columns: Sequence[str]) -> list[Gauge]:
    """How to show the columns that a study's attacks filled. No code of the user's is imported."""
    declared = (gauge for attack in _built_in(labels) for gauge in attack.gauges)
    return [*(one for one in declared if one.column in columns), *own_gauges(columns)]


def stored_verdicts(labels: Iterable[str], columns: Sequence[str]) -> list[Gauge]:
    """Likewise, the figures that rank settings. Each of a user's own counts as one."""
    filled = (attack for attack in _built_in(labels) if any(one.column in columns for one in attack.gauges))
    return [*(attack.verdict for attack in filled), *own_gauges(columns)]


def _built_in(labels: Iterable[str]) -> list[Attack]:
    """In the table's order."""
    labels = list(labels)
    return [attack_in(label) for name in ATTACKS for label in labels if label.partition(":")[0] == name]
