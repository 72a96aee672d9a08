"""The table of mechanisms, and finding the one that a user names."""

import math

from preabridge.errors import InputError, unknown_name
from preabridge.parameters import Values, checked_values, number_in, split_text
from preabridge.privacy.mechanisms import direct, quotas
from preabridge.privacy.mechanisms.interface import Mechanism
from preabridge.privacy.mechanisms.own import OwnMechanism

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
    )
}


def mechanism_in(given: object) -> tuple[Mechanism, Values]:
    """From a name, `name:key=value`, or a user's own function or its `module:name`. The values are the text's."""
    known = MECHANISMS | {quotas.NONE.name: quotas.NONE}
    if not isinstance(given, str) or (":" in given and "=" not in given.rpartition(":")[2]):
        own = OwnMechanism.of(given)
        if own.name in known:
            raise InputError(f"A mechanism of your own cannot be called {own.name!r}, as one of ours is.")
        return own, {}
    name, texts = split_text(given)
    if (mechanism := known.get(name) or quotas.ABBREVIATIONS.get(name.upper())) is None:
        raise unknown_name("mechanism", given.partition(":")[0], [*MECHANISMS, *quotas.ABBREVIATIONS])
    typed = {key: text if math.isnan(number_in(text)) else number_in(text) for key, text in texts.items()}
    values = checked_values(mechanism.name, mechanism.parameters, typed)
    return mechanism, {key: values[key] for key in typed}
