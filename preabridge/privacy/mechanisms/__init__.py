"""The table of mechanisms, and finding the one that a user names."""

from collections.abc import Collection
from typing import NamedTuple

from preabridge.errors import InputError, unknown_name
from preabridge.privacy.mechanisms import blur, direct, pool, private, quotas, stereotypes
from preabridge.privacy.mechanisms.interface import Mechanism
from preabridge.privacy.mechanisms.own import OwnMechanism
from preabridge.privacy.options import typed
from preabridge.support.parameters import Values, checked_values, split_text

MECHANISMS: dict[str, Mechanism] = {
    mechanism.name: mechanism
    for mechanism in (
        quotas.RANDOM_SUPPRESSION,
        quotas.RANDOM_FORGERY,
        quotas.OPTIMAL_SUPPRESSION,
        quotas.OPTIMAL_FORGERY,
        quotas.OPTIMAL_BOTH,
        direct.SUPPRESSION_ONLY,
        direct.FORGERY_ONLY,
        direct.BOTH,
        blur.BLURME,
        blur.BLURMORE,
        blur.PERBLUR,
        stereotypes.SBO,
        private.LAPLACE,
        private.FLIP,
        pool.POOL,
    )
}


class Named(NamedTuple):
    """What text such as `laplace:epsilon=1` stands for."""

    mechanism: Mechanism
    values: Values  # only those that it fixes


def mechanism_in(given: object, beside: Collection[str] = ()) -> Named:
    """From a name, a user's own function or its `module:name`. Text may end in `:key=value`, which gives the values.

    `beside` names the parameters that get their values elsewhere.
    """
    if isinstance(given, Named):
        return given
    if not isinstance(given, str):
        return Named(_own(given, beside), {})
    where, _, pairs = given.rpartition(":") if "=" in given.rpartition(":")[2] else (given, "", "")
    in_text = {key: typed(text) for key, text in split_text(f"{where.rpartition(':')[2]}:{pairs}")[1].items()}
    is_own = ":" in where or where.strip().endswith(".py")
    mechanism = _own(where, [*beside, *in_text]) if is_own else _ours(where.strip())
    values = checked_values(mechanism.name, mechanism.parameters, in_text)
    return Named(mechanism, {key: values[key] for key in in_text})


def _ours(name: str) -> Mechanism:
    known = MECHANISMS | {quotas.NONE.name: quotas.NONE}
    if (mechanism := known.get(name.lower()) or quotas.ABBREVIATIONS.get(name.upper())) is None:
        raise unknown_name("mechanism", name, [*MECHANISMS, *quotas.ABBREVIATIONS])
    return mechanism


def _own(given: object, named: Collection[str]) -> Mechanism:
    own = OwnMechanism.of(given, named)
    if own.name in (*MECHANISMS, quotas.NONE.name):
        raise InputError(f"A mechanism of your own cannot be called {own.name!r}, as one of ours is.")
    return own
