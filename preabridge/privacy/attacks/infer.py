"""Guessing a user's attribute, such as gender, from the ratings that they publish."""

import math

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.preprocessing import normalize

from preabridge.data.dataset import Split
from preabridge.privacy.attacks.attributes import FOLDS, classes_of
from preabridge.privacy.perturb import Perturbation

INVERSE_PENALTY = 3.0


def infer(perturbation: Perturbation, column: str, random: np.random.Generator) -> dict[str, float]:
    """Two attackers guess from the published ratings of users they have not seen.

    One learnt from other users' clean ratings, the other from their perturbed ones. With more than two
    classes, the AUC is the mean of each class against the rest.
    """
    classes = classes_of(perturbation.split.data, column)
    known = np.flatnonzero(classes >= 0)
    classes = classes[known]
    published = _evidence(perturbation.split)[known]
    folds = list(StratifiedKFold(FOLDS, shuffle=True, random_state=random.integers(2**31)).split(known, classes))
    figures: dict[str, float] = {}
    for name, learnt_from in (("clean", _evidence(perturbation.original)[known]), ("perturbed", published)):
        aucs = []
        for seen, unseen in folds:
            model = LogisticRegression(C=INVERSE_PENALTY, max_iter=1000).fit(learnt_from[seen], classes[seen])
            chances = model.predict_proba(published[unseen])
            aucs += [roc_auc_score(classes[unseen] == label, chances[:, label]) for label in model.classes_]
        auc = math.fsum(aucs) / len(aucs)
        figures |= {f"infer_{column}_{name}_auc": auc, f"infer_{column}_{name}_distance": abs(auc - 0.5)}
    return figures


def _evidence(split: Split) -> csr_array:
    """A sparse row for each user: which items they rated, and how far from their own mean."""
    train = split.train_matrix
    means = np.bincount(train.users, train.values, train.shape[0]) / np.maximum(train.user_counts, 1)
    rated, liked = (
        normalize(csr_array((values, train.items, train.starts), train.shape))
        for values in (np.ones(len(train)), np.round(train.values - means[train.users], 9))
    )
    return csr_array(hstack([rated, liked / 2]))
