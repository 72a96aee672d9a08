import io
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from preabridge.engines.prea.engine import PreaEngine
from preabridge.evaluation.compare import DEFAULT_ALGORITHMS, compare
from preabridge.evaluation.metrics import METRICS
from preabridge.evaluation.tables import FORMATS

EXAMPLES = Path(__file__).parents[2] / "examples"
NOISY_MODEL = """
import os
print("imported")

class Noisy:
    def fit(self, train):
        print("from Python")
        os.write(1, b"from compiled code")

    def predict(self, users, items):
        return [3] * len(users)

class Short(Noisy):
    def predict(self, users, items):
        return [3]
"""


@pytest.fixture
def ratings(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "noisy.py").write_text(NOISY_MODEL)
    small.ratings.to_csv("ratings.csv", index=False)
    return "ratings.csv"


def test_with_no_options_the_usual_baselines_are_shown(cli, ratings):
    finished = cli("evaluate", ratings)
    assert (finished.status, finished.err) == (0, "")
    shown = [line.split()[0] for line in finished.out.splitlines() if " builtin " in line]
    assert shown == list(DEFAULT_ALGORITHMS)
    assert "50% of each user's ratings" in finished.out


@pytest.mark.parametrize("keywords", [{}, {"train_ratio": 0.8, "repeats": 2}, {"folds": 3, "baseline": "avg"}])
def test_json_has_pythons_numbers(cli, small, ratings, keywords):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in keywords.items()]
    printed = pd.DataFrame(json.loads(cli("evaluate", ratings, "--algorithm=random", "--seed=5", "--json", *flags).out))
    expected = compare(small, "random", seed=5, **keywords)
    assert list(printed.columns) == list(expected.columns)
    assert list(printed.columns[:11]) == ["algorithm", "engine", *METRICS, "seconds"]
    assert printed["mae"].tolist() == expected["mae"].tolist()


def test_a_split_file_says_what_is_tested(cli, ratings):
    arff, split_file = (
        path
        for path in cli("data", "export", ratings, "--format=arff", "--out=x", "--seed=3").out.splitlines()
        if not path.endswith(".csv")
    )
    (row,) = json.loads(cli("evaluate", arff, "--split-file", split_file, "--algorithm=useravg", "--json").out)
    (expected,) = json.loads(cli("evaluate", ratings, "--seed=3", "--algorithm=useravg", "--json").out)
    assert row["mae"] == expected["mae"]


def test_predictions_file_gives_back_the_table(cli, small, ratings):
    algorithms = ["--algorithm=slopeone", "--algorithm=noisy.py:Noisy"]
    finished = cli("evaluate", ratings, *algorithms, "--folds=2", "--repeats=2", "--format=csv", "--predictions=p.csv")
    table, predictions = pd.read_csv(io.StringIO(finished.out), index_col="algorithm"), pd.read_csv("p.csv")
    assert len(predictions) == 2 * 2 * len(small.matrix)
    errors = predictions.assign(error=(predictions["rating"] - predictions["prediction"]).abs())
    means = errors.groupby(["algorithm", "repeat", "fold"])["error"].mean().groupby("algorithm").mean()
    assert means.to_dict() == pytest.approx(table["mae"].to_dict())


@pytest.mark.parametrize("name", FORMATS)
def test_the_scale_mapping_is_told_in_every_format(cli, ratings, name):
    finished = cli("evaluate", ratings, "--scale", 0, 5, "--algorithm=avg", "--format", name)
    assert "mapped from 0 to 5 onto 1 to 5" in finished.out


def test_the_original_is_named_with_its_version_and_hash_and_its_warnings_are_shown(cli, ratings, prea_home):
    finished = cli("evaluate", ratings, "--engine=prea", "--algorithm=userbased:similarity=msd")
    for fact in PreaEngine.find(prea_home).identity().values():
        assert fact in finished.out
    assert "Warning:" in finished.err


def test_what_a_model_prints_stays_out_of_the_results(ratings):
    command = [sys.executable, "-P", "-m", "preabridge", "evaluate", ratings, "--algorithm", "noisy:Noisy", "--json"]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert [row["algorithm"] for row in json.loads(finished.stdout)] == ["noisy:Noisy"]
    for expected in ("imported", "from Python", "from compiled code"):
        assert expected in finished.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--folds=3", "--train-ratio=0.8"], "only one of --train-ratio and --folds"),
        (["--test=ratings.csv", "--folds=3"], "only one of --test and --folds"),
        (["--json", "--format=csv"], "not both"),
        (["--format=latx"], "Did you mean 'latex'"),
        (["--algorithm=slopone"], "Did you mean 'slopeone'"),
        (["--algorithm=noisy.py:Short"], "noisy.py:Short returned the wrong length"),
        (["--seed=-1"], "seed must be"),
        (["--predictions=ratings.csv"], "would overwrite"),
        (["--predictions=absent/p.csv"], "no folder absent"),
        (["--predictions=."], "not a file"),
    ],
)
def test_mistakes_give_a_message_and_status_2(cli, ratings, arguments, message):
    before = Path(ratings).read_bytes()
    finished = cli("evaluate", ratings, *arguments)
    assert (finished.status, finished.out) == (2, "")
    assert message in finished.err
    assert Path(ratings).read_bytes() == before


@pytest.mark.parametrize(("file", "model"), [("own_model.py", "Biases"), ("surprise_model.py", "SurpriseSVD")])
def test_examples_run_as_scripts_and_their_models_learn(cli, ratings, file, model):
    finished = subprocess.run([sys.executable, EXAMPLES / file], capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    assert model in finished.stdout
    _, row = json.loads(
        cli("evaluate", ratings, f"--algorithm={EXAMPLES / file}:{model}", "--baseline=avg", "--json").out
    )
    assert row["mae_difference"] < 0
    assert row["mae_p_holm"] < 0.05
