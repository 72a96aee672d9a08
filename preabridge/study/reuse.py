"""Taking what earlier runs computed, so that only the rest is."""

from collections.abc import Sequence
from dataclasses import replace

from preabridge.privacy.attacks.interface import Attack
from preabridge.privacy.attacks.own import PREFIX
from preabridge.privacy.identical import GUARANTEED
from preabridge.study.cells import Cell, Kept
from preabridge.study.differences import Held, is_of
from preabridge.study.store import CellRecord, Store


def take_over(store: Store, donors: Sequence[Held], cells: Sequence[Cell], attacks: Sequence[Attack]) -> list[Cell]:
    """Copies in the cells that a donor has whole. Gives the others that the store lacks, with what is kept of each."""
    finished = store.finished()
    waiting = [cell for cell in cells if (cell.repeat, cell.key) not in finished]
    for donor in donors:
        whole, rest = [], []
        for cell in waiting:
            kept = _kept(donor, cell, attacks)
            # The earliest stores measured less of a perturbation, so their cells are perturbed again, if they can be.
            is_measured = GUARANTEED in kept.measures and len(kept.attacks) == len(attacks)
            if (is_measured or is_of(cell.key, donor.outdated)) and kept.scores.keys() == set(cell.algorithms):
                whole.append(cell)
            else:
                rest.append(replace(cell, kept=_joined(cell.kept, kept)))
        records = donor.survey.whole_cells([(cell.repeat, cell.key) for cell in whole])
        store.add_all(in_order(replace(record, scores=record.results), attacks) for record in records)
        waiting = rest
    return waiting


def in_order(record: CellRecord, attacks: Sequence[Attack]) -> CellRecord:
    """With its attacks' columns in the study's order, whichever of them were run first."""

    def place(column: str) -> int:
        fillers = [(len(attack.label), at) for at, attack in enumerate(attacks) if _fills(attack, column)]
        return max(fillers, default=(0, -1))[1]  # one attack's name may begin with another's

    return replace(record, measures={name: record.measures[name] for name in sorted(record.measures, key=place)})


def _fills(attack: Attack, column: str) -> bool:
    declared = any(column in (gauge.column, gauge.auc) for gauge in attack.gauges)
    return declared or column.startswith(f"{PREFIX}{attack.label}_")


def _kept(donor: Held, cell: Cell, attacks: Sequence[Attack]) -> Kept:
    record = donor.survey.cells.get((cell.repeat, cell.key))
    if record is None or not record.results:
        return Kept()
    ran = (attack for attack in attacks if attack.label in donor.identity["attacks"])
    done = frozenset(one.label for one in ran if all(gauge.column in record.measures for gauge in one.gauges))
    # No model is stored, so a further metric needs each fit again.
    has_metrics = donor.identity.get("metrics") == donor.wanted["identity"]["metrics"]
    return Kept(record.measures, done, record.results if has_metrics else {})


def _joined(first: Kept, second: Kept) -> Kept:
    """Drafts come after the study, and are the more recent where the two disagree."""
    if not first.agrees_with(second.measures):
        return second
    measures, scores = {**first.measures, **second.measures}, {**first.scores, **second.scores}
    return Kept(measures, first.attacks | second.attacks, scores)
