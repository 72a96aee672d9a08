"""Telling forged ratings from real ones."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from preabridge.data.dataset import Split
from preabridge.privacy.attacks.interface import Attack
from preabridge.privacy.identical import first_alike
from preabridge.privacy.perturb import Perturbation
from preabridge.privacy.profiles import profiles_of, risk_of
from preabridge.support.arrays import Floats, Mask
from preabridge.support.columns import SHARE, Column
from preabridge.support.threads import one_openmp_thread

FOLDS = 4
MOST_EXAMPLES = 200_000

AUC = Column.of_auc("detect", "Leak of forgeries", "detecting forgeries")
RISK_LEFT = Column(
    "detect_risk_reduction",
    "Risk reduction after detection",
    "the fall in realised risk once the likeliest forgeries are dropped",
    SHARE,
    higher_is_better=True,
    title="Once the likeliest forgeries are dropped",
)


class Detect(Attack):
    """The attacker knows which of other users' ratings are forged, and how many forgeries there are in all."""

    usage = "detect"
    columns = (AUC, RISK_LEFT)
    headline = replace(
        RISK_LEFT,
        name="detect_least_reduction",
        title="Attacker dropping likely forgeries",
        phrase="{change} risk after detection",
        meaning="the face value wherever that is less, or there are no forgeries to learn from",
        worst_of=(RISK_LEFT.name, "realised_risk_reduction"),
    )

    def run(self, perturbation: Perturbation, random: np.random.Generator) -> dict[str, float]:
        from sklearn.metrics import roc_auc_score

        split, published = perturbation.split, perturbation.split.train_matrix
        is_forged = np.isin(published.pairs(), perturbation.forged_matrix.pairs())
        with one_openmp_thread():
            suspicion = suspicions(split, is_forged, random)
        if suspicion is None:
            return AUC.from_auc(math.nan) | {RISK_LEFT.name: math.nan}
        figures = AUC.from_auc(float(roc_auc_score(is_forged, suspicion)))
        if split.data.categories is None:
            return figures | {RISK_LEFT.name: math.nan}
        kept = np.ones(len(published), np.bool_)
        kept[np.argsort(-suspicion, kind="stable")[: is_forged.sum()]] = False
        target = profiles_of(perturbation.original, perturbation.setting.values["target"]).target
        risks = risk_of(published.where(kept), split.data.categories, target)
        return figures | {RISK_LEFT.name: perturbation.reduction_to(risks)}


def suspicions(split: Split, is_forged: Mask, random: np.random.Generator) -> Floats | None:
    """Each training rating's chance of being forged, by a model that saw none of its user's labels.

    None where some fold has no forged or no real rating to learn from.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier

    from preabridge.privacy.attacks.features import rating_features, shares_elsewhere

    ratings, categories = split.train_matrix, split.data.categories
    owners = first_alike(ratings)[ratings.users]
    # Users are dealt in order of their forgeries, so that every fold learns from about the same share.
    forgeries = np.bincount(ratings.users, is_forged, ratings.shape[0])
    fold = (np.argsort(np.lexsort((random.random(len(forgeries)), forgeries))) % FOLDS)[owners]
    if any(len(np.unique(is_forged[fold != number])) < 2 for number in range(FOLDS)):
        return None
    features = np.stack(list(rating_features(ratings, split.data.scale, categories).values()), 1, dtype=np.float32)
    groupings = [ratings.items, *([] if categories is None else [categories.distinct[1][ratings.items]])]
    inner_fold = random.integers(FOLDS * 2, size=ratings.shape[0])[owners]
    suspicion = np.empty(len(ratings))
    for number in np.unique(fold):
        seen = fold != number
        shares = [shares_elsewhere(groups, is_forged, seen, inner_fold) for groups in groupings]
        evidence: NDArray[np.float32] = np.column_stack([features, *shares]).astype(np.float32)
        examples = np.flatnonzero(seen)
        if len(examples) > MOST_EXAMPLES:
            examples = _sample(examples, is_forged, random)
        model = HistGradientBoostingClassifier(
            max_iter=60, learning_rate=0.15, min_samples_leaf=40, max_bins=63, early_stopping=False, random_state=0
        ).fit(evidence[examples], is_forged[examples])
        suspicion[~seen] = model.predict_proba(evidence[~seen])[:, 1]
    return suspicion


def _sample(examples: NDArray[np.int64], is_forged: Mask, random: np.random.Generator) -> NDArray[np.int64]:
    """Up to half of the limit from each class, so that rare forgeries all stay."""
    classes = (examples[is_forged[examples]], examples[~is_forged[examples]])
    return np.concatenate([random.permutation(members)[: MOST_EXAMPLES // 2] for members in classes])
