"""What is refused, or warned about, before any Java runs."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from preabridge.data.matrix import Matrix
from preabridge.engines import jvm
from preabridge.engines.interface import Problem, Undefined
from preabridge.engines.prea.engine import PreaEngine, constructor_call
from preabridge.engines.prea.location import Installation
from preabridge.errors import EngineError, InputError
from tests.engines.prea.support import grid
from tests.engines.support import as_prea, fit_and_predict

# Its classes do not exist, so a run that got past the guards would fail in another way.
ENGINE = PreaEngine(Installation(Path("absent"), Path("absent.jar"), "1.2", ""))
FIVE_EACH = grid([[1, 2, 3, 4, 5, 0]] * 40, [[0, 0, 0, 0, 0, 3]] * 40)
NO_TRAINING = grid([[0, 0]], [[1, 2]])


@pytest.mark.parametrize(
    ("text", "problem", "message"),
    [
        ("nmf", FIVE_EACH, "only 0 can be drawn"),
        ("npca", FIVE_EACH, "only 0 can be drawn"),
        ("sgllorma", FIVE_EACH, "only 0 can be drawn"),
        ("sgllorma", NO_TRAINING, "anchor"),
        ("spllorma", NO_TRAINING, "anchor"),
        ("npca", grid([[2, 2, 0]], [[0, 0, 1]]), "ratings that differ"),
        ("rank", grid([[1.5, 0], [2, 0]], [[0, 1], [0, 2]]), "whole ratings"),
        ("rank", grid([[1, 0]], [[0, 1]]), "two users"),
        ("itembased:similarity=invuserfreq", FIVE_EACH, "user's number for an item's"),
    ],
)
def test_ratings_that_would_hang_crash_or_mislead(text, problem, message):
    with pytest.raises(Undefined, match=message):
        fit_and_predict(ENGINE, problem, as_prea(text), 0, None)


def test_the_validation_limit_is_exact():
    problem = grid([[1, 2, 3, 4, 5, 1, 2, 3, 0]], [[0] * 8 + [3]])
    assert as_prea("nmf:validation=0.49").validation_size(problem) == 3
    with pytest.raises(Undefined, match=r"holds out 4 training ratings.* only 3"):
        as_prea("nmf:validation=0.5").validation_size(problem)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("userbased:k=-1", "whole number from 1"),
        ("userbased:k=0", "whole number from 1"),
        ("userbased:similarity=999", "Unknown similarity"),
        ("spllorma:models=8,threads=8", "models must exceed threads"),
        ("rank:width=0", "above 0"),
    ],
)
def test_parameters_that_would(text, message):
    with pytest.raises(InputError, match=message):
        fit_and_predict(ENGINE, FIVE_EACH, as_prea(text), 0, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("npca", "wrong items"),
        ("spllorma", "test set"),
        ("userbased:similarity=msd", "distance"),
        ("itembased:similarity=mad", "distance"),
        ("itembased:similarity=invuserfreq", "same number"),
    ],
)
def test_warnings(text, message):
    (warning,) = ENGINE.check(as_prea(text))
    assert message in warning


def test_sound_algorithms_have_no_warning():
    assert ENGINE.check(as_prea("userbased")) == []
    assert PreaEngine(replace(ENGINE.installation, version="2.0")).check(as_prea("npca")) == []


def test_a_table_beyond_the_heap_is_refused():
    shape = (1, int(np.sqrt(jvm.heap_bytes())))
    problem = Problem(Matrix.of([0], [0], [1], shape), Matrix.of([0], [1], [2], shape), 1, 5)
    with pytest.raises(EngineError, match=r"slopeone needs at least .* PREABRIDGE_HEAP"):
        fit_and_predict(ENGINE, problem, as_prea("slopeone"), 0, None)


def test_k_is_capped_at_the_number_of_candidates():
    assert constructor_call(as_prea("userbased"), FIVE_EACH, False)[1] == "40"
    assert constructor_call(as_prea("itembased"), FIVE_EACH, False)[1] == "6"


def test_only_the_built_in_engine_is_mended():
    with pytest.raises(InputError, match="only the built-in engine has mended=true"):
        ENGINE.check(as_prea("regsvd:mended=true"))
