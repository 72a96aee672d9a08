"""The figures of the thesis's chapter 4, by its own numbers: what each shows, and of which experiment."""

from dataclasses import dataclass
from typing import Literal

from preabridge.thesis.experiments import OFSTA, OFTA, OSTA, RFTA, RSTA, selectors_of, suppresses

Kind = Literal["mae", "rmse", "both metrics", "rounding", "shortfall", "risk reduction", "risk increase", "surface"]
Shows = tuple[Kind, str]  # with a selector, or "" for all three

BY_SELECTOR: list[Shows] = [("mae", ""), ("rmse", "")]
ERRORS: list[Shows] = [("rounding", "random"), ("shortfall", "")]  # rounding is the same for every selector
MISPRINTS = {
    58: "The thesis misprints its number as 518.",
    89: "The thesis's caption says most-voted, and its text most-popular.",
    93: "The thesis's caption says MAE, which its figure 92 shows; its text speaks of both metrics.",
}


@dataclass(frozen=True)
class Figure:
    number: int
    algorithm: str
    mechanism: str
    kind: Kind
    selector: str

    @property
    def rate(self) -> str:
        return "sigma" if suppresses(self.mechanism) else "rho"

    @property
    def selectors(self) -> list[str]:
        return [self.selector] if self.selector else selectors_of(self.mechanism)


def _each(kind: Kind, mechanism: str) -> list[Shows]:
    return [(kind, selector) for selector in selectors_of(mechanism)]


def _from(first: int, algorithm: str, mechanism: str, *figures: Shows) -> list[Figure]:
    return [Figure(number, algorithm, mechanism, *shows) for number, shows in enumerate(figures, first)]


ON_MOVIELENS = [
    *_from(38, "userbased", OSTA, *BY_SELECTOR, *_each("both metrics", OSTA), *ERRORS, *_each("risk reduction", OSTA)),
    *_from(48, "userbased", RFTA, *BY_SELECTOR, *_each("both metrics", RFTA), *_each("risk increase", RFTA)),
    *_from(56, "userbased", OFTA, *BY_SELECTOR, ("both metrics", "random"), *_each("risk reduction", OFTA)),
    *_from(62, "userbased", OFSTA, ("surface", "random")),
    *_from(
        63, "itembased", OSTA, *BY_SELECTOR, *_each("both metrics", OSTA), *ERRORS, ("risk reduction", "least-popular")
    ),
    *_from(71, "regsvd", RSTA, *BY_SELECTOR, *_each("both metrics", RSTA), *ERRORS),
    *_from(78, "nmf", OSTA, *BY_SELECTOR, ("risk reduction", "random")),
    *_from(81, "pmf", OFTA, *BY_SELECTOR, ("risk reduction", "most-voted")),
]
ON_YAHOO = [
    *_from(84, "userbased", RFTA, *BY_SELECTOR, *_each("both metrics", RFTA), ("risk increase", "most-voted"), *ERRORS),
    *_from(92, "itembased", OFTA, *BY_SELECTOR, ("risk reduction", "random")),
    *_from(95, "regsvd", OSTA, ("both metrics", "random"), ("risk reduction", "random")),
]
