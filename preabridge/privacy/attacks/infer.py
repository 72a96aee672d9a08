"""Guessing a user's attribute, such as gender, from the ratings that they publish."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from preabridge.data.dataset import Dataset, Split
from preabridge.data.published import PublishedSplit
from preabridge.errors import InputError, unknown_name
from preabridge.privacy.attacks.interface import Attack
from preabridge.privacy.identical import first_alike
from preabridge.privacy.perturb import Perturbation, apply
from preabridge.support.arrays import Counts
from preabridge.support.columns import Column
from preabridge.support.threads import one_blas_thread, one_openmp_thread

INVERSE_PENALTY = 3.0
FOLDS = 5
MOST_NUMBERED_CLASSES = 25  # a column of more distinct numbers is a quantity, such as age
MOST_CLASSES = 50


class Infer(Attack):
    """Two attackers guess from the published ratings of users they have not seen.

    One learnt from other users' clean ratings, the other from their perturbed ones. With more than two
    classes, the AUC is the mean of each class against the rest.

    A mechanism that was fitted to the very users who are judged can look better than it is for anybody else. So it is
    also run without learning from each fold in turn, and of the two AUCs the further from chance counts.
    """

    usage = "infer:COLUMN"
    reads_attributes = True

    @property
    def columns(self) -> list[Column]:
        name = self.argument
        return [
            Column.of_auc(
                f"infer_{name}_{data}",
                f"Leak of {name}, trained on {data}",
                f"inferring {name} (trained on {data} data)",
            )
            for data in ("clean", "perturbed")
        ]

    @property
    def headline(self) -> Column:
        return replace(
            Column.of_auc(f"infer_{self.argument}", f"Leak of {self.argument}", f"inferring {self.argument}"),
            meaning="the distance of an AUC from chance (0.5), for the better of infer's two attackers",
            worst_of=tuple(column.name for column in self.columns),
            attribute=self.argument,
        )

    def check(self, data: Dataset) -> None:
        classes_of(data, self.argument)

    def run(self, perturbation: Perturbation, random: np.random.Generator) -> dict[str, float]:
        import sklearn.linear_model  # noqa: F401 (loaded now, so that its threads are limited too)
        from sklearn.model_selection import StratifiedKFold

        classes = classes_of(perturbation.split.data, self.argument)
        known = np.flatnonzero(classes >= 0)
        classes = classes[known]
        clean, published = (_evidence(split)[known] for split in (perturbation.original, perturbation.split))
        fold, dealer = np.empty_like(classes), StratifiedKFold(FOLDS, shuffle=True, random_state=random.integers(2**31))
        for number, (_, members) in enumerate(dealer.split(known, classes)):
            fold[members] = number
        alike = first_alike(perturbation.split.train_matrix.rows(known.astype(np.int32)))
        fold = fold[alike]
        unlearnt = math.nan if alike.any() else 0.5  # where all publish the same row, it tells nothing
        trials = [[published] * FOLDS]
        if copies := [_evidence(copy)[known] for copy in _unfitted_copies(perturbation, known, fold, random)]:
            trials.append(copies)
        figures: dict[str, float] = {}
        with one_openmp_thread(), one_blas_thread():
            for column, knows_clean in zip(self.columns, (True, False), strict=True):
                found = (list(_aucs([clean] * FOLDS if knows_clean else one, one, classes, fold)) for one in trials)
                means = (math.fsum(aucs) / len(aucs) if aucs else unlearnt for aucs in found)
                figures |= column.from_auc(max(means, key=lambda auc: abs(auc - 0.5)))
        return figures


def _unfitted_copies(
    perturbation: Perturbation, users: Counts, fold: Counts, random: np.random.Generator
) -> Iterator[Split]:
    """For each fold, the copy that the mechanism makes without learning from that fold. None if it never learns."""
    setting, seed = perturbation.setting.effective(), int(random.integers(2**63))
    blind = isinstance(perturbation.split, PublishedSplit) and perturbation.split.blind
    for number in range(FOLDS):
        if mechanism := setting.mechanism.not_learning_from(users[fold == number]):
            yield apply(perturbation.original, replace(setting, mechanism=mechanism), seed, blind).split


def _aucs(learnt_from: list[Any], published: list[Any], classes: Counts, fold: Counts) -> Iterator[float]:
    """For each fold and class, from that fold's tables. Identical rows share a fold, which may then lack a class."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    for number, (examples, rows) in enumerate(zip(learnt_from, published, strict=True)):
        seen, unseen = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        if min(len(np.unique(classes[part])) for part in (seen, unseen)) > 1:
            model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(examples[seen], classes[seen])
            for label, chances in zip(model.classes_, model.predict_proba(rows[unseen]).T, strict=True):
                if label in classes[unseen]:
                    yield float(roc_auc_score(classes[unseen] == label, chances))


def classes_of(data: Dataset, column: str) -> Counts:
    """Each user's class, counted from 0; -1 where it is missing, or too rare to be in every fold."""
    if data.user_attributes is None:
        raise InputError(f"infer:{column} needs user attributes, and {data.name} has none. Add --user-attributes FILE.")
    columns = {str(name): name for name in data.user_attributes.columns}
    if column not in columns:
        raise unknown_name("user attribute", column, columns)
    values = data.user_attributes[columns[column]].astype(object)
    numbers = pd.to_numeric(values, errors="coerce")
    if numbers.count() == values.count() and numbers.nunique() > MOST_NUMBERED_CLASSES:
        values = (numbers > numbers.median()).astype(object).where(numbers.notna())
    sizes = values.value_counts()
    if len(sizes) > MOST_CLASSES:
        raise InputError(
            f"{column} has {len(sizes):,} different values, and infer takes at most {MOST_CLASSES}. Group them first."
        )
    common = sizes.index[sizes >= FOLDS]
    if len(common) < 2:
        raise InputError(f"infer:{column} needs at least two values that {FOLDS} or more users each have.")
    return np.asarray(pd.factorize(values.where(values.isin(common)))[0], np.int64)


def _evidence(split: Split) -> Any:
    """A sparse row for each user: which items they rated, and how far from their own mean."""
    from scipy.sparse import csr_array, hstack
    from sklearn.preprocessing import normalize

    train = split.train_matrix
    means = np.bincount(train.users, train.values, train.shape[0]) / np.maximum(train.user_counts, 1)
    rated, liked = (
        normalize(csr_array((values, train.items, train.starts), train.shape))
        for values in (np.ones(len(train)), np.round(train.values - means[train.users], 9))
    )
    return csr_array(hstack([rated, liked / 2]))
