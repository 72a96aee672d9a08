"""Guessing each row's real profile, by models that never saw the truth about that row."""

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import rel_entr
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from preabridge.privacy.attacks.beliefs import Believer
from preabridge.privacy.attacks.rows import PRIOR_TAGS, Rows
from preabridge.privacy.profiles import normalise
from preabridge.support.arrays import Floats, Mask
from preabridge.support.threads import one_blas_thread

FOLDS = 4
RIDGE_ROWS, RIDGE_PENALTY = 2_000, 5.0
PROFILE_WEIGHT = 5.5  # in the ridge regression, beside a row of items of length 1
MIXING_ROUNDS = 50
TREES = {"max_iter": 60, "learning_rate": 0.12, "max_leaf_nodes": 12, "min_samples_leaf": 40, "l2_regularization": 0.1}


def guessed_profiles(rows: Rows, random: np.random.Generator) -> Floats:
    """Rows x categories. A lone row leaves nothing to learn from, and gets the population's profile."""
    fold, believer = random.permutation(len(rows.sizes)) % FOLDS, Believer(rows)
    guesses = np.tile(rows.population, (len(fold), 1))
    for number, own_random in enumerate(random.spawn(FOLDS)):
        seen = fold != number
        if seen.any() and not seen.all():
            guesses[~seen] = _guesses(rows, believer.beliefs(seen, own_random), seen, own_random)[~seen]
    return guesses


def _guesses(rows: Rows, beliefs: Floats, seen: Mask, random: np.random.Generator) -> Floats:
    """Simple guesses are mixed, and then trees learn the factor by which the mix is out in each category."""
    usual, counts, believed = rows.population, rows.by_category(), rows.by_category(beliefs)
    at_face_value, weighted = (normalise(tags + PRIOR_TAGS * usual) for tags in (counts, believed))
    correction = _ridge_correction(rows, beliefs, weighted, seen, random)
    corrected = normalise(np.maximum(weighted + correction, weighted / 4))
    mixed = _mixed([at_face_value, weighted, corrected, np.broadcast_to(usual, counts.shape)], rows.profiles, seen)

    total = believed.sum(axis=1, keepdims=True)
    features = [
        *(usual, counts, believed, total, total / (counts.sum(axis=1, keepdims=True) + PRIOR_TAGS)),
        *(weighted / usual, weighted / at_face_value, corrected / usual, corrected / weighted),
        correction / np.sqrt(usual),
        *_shape_of_profile(at_face_value, usual),
        *_kind_of_ratings(rows, beliefs, believed),
    ]
    evidence = np.stack(np.broadcast_arrays(*features), 2, dtype=np.float32)
    # With these weights, the Poisson loss of the factor is the KL divergence that the guess is scored by.
    model = HistGradientBoostingRegressor(loss="poisson", **TREES, max_bins=63, early_stopping=False, random_state=0)
    # Single precision drops the digits that depend on the processor, by which the trees would break their ties.
    factors, weights = (table.astype(np.float32) for table in (rows.profiles / mixed, mixed * rows.sizes[:, None]))
    model.fit(evidence[seen].reshape(-1, len(features)), factors[seen].ravel(), weights[seen].ravel())
    return normalise(mixed * model.predict(evidence.reshape(-1, len(features))).reshape(mixed.shape))


def _ridge_correction(rows: Rows, beliefs: Floats, guesses: Floats, seen: Mask, random: np.random.Generator) -> Floats:
    """What the guesses lack, by a regression on the items. No row's own truth enters its correction."""
    profiles = PROFILE_WEIGHT * (np.sqrt(guesses) - np.sqrt(rows.population))
    evidence = csr_array(hstack([normalize(rows.published.sparse(beliefs)), csr_array(profiles)]))
    examples = random.permutation(np.flatnonzero(seen))[:RIDGE_ROWS]
    known, errors = evidence[examples], (rows.profiles - guesses)[examples]
    with one_blas_thread():
        inverse = np.linalg.inv((known @ known.T).toarray() + 1 + RIDGE_PENALTY * np.eye(len(examples)))
        dual, blocks = inverse @ errors, gen_batches(len(seen), RIDGE_ROWS)
        corrections = np.vstack([((evidence[block] @ known.T).toarray() + 1) @ dual for block in blocks])
    corrections[examples] = errors - dual / np.diag(inverse)[:, None]  # each as if it had been left out
    return corrections


def _mixed(guesses: list[Floats], truth: Floats, seen: Mask) -> Floats:
    """The mixture that is nearest to the seen rows' truth, by expectation-maximisation."""
    parts, weights = np.stack(guesses), np.ones(len(guesses))
    known, wanted = parts[:, seen], truth[seen]
    for _ in range(MIXING_ROUNDS):
        weights *= np.einsum("uc,kuc->k", wanted / np.einsum("k,kuc->uc", weights, known), known) / len(wanted)
    return np.asarray(np.einsum("k,kuc->uc", weights, parts))


def _shape_of_profile(shares: Floats, usual: Floats) -> list[Floats]:
    """Optimal mechanisms level a profile from above or below, and the categories at that level are those changed."""
    ratios = shares / usual
    common = ratios[:, usual >= np.median(usual)]
    risks = rel_entr(shares, usual).sum(axis=1, keepdims=True)
    return [ratios, ratios / common.max(axis=1, keepdims=True), ratios / common.min(axis=1, keepdims=True), risks]


def _kind_of_ratings(rows: Rows, beliefs: Floats, believed: Floats) -> list[Floats]:
    """In each category: how well liked, how popular and how doubtful the row's ratings are."""
    ratings, size = rows.published, len(rows.sizes)
    means = np.bincount(ratings.users, ratings.values, size) / np.maximum(ratings.user_counts, 1)
    popularity = np.log(ratings.item_counts[ratings.items])
    popularity -= popularity.sum() / max(len(ratings), 1)
    kinds = (ratings.values - means[ratings.users], popularity, 1 - beliefs)
    return [rows.by_category(kind * beliefs) / (believed + 1) for kind in kinds]
