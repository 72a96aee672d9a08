"""Against Weka, on its own example data, where Debian's weka package is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest

from preabridge import policy
from tests.policy.tables import rules

EXAMPLES = Path("/usr/share/doc/weka/examples")
JAR = Path("/usr/share/java/weka.jar")

pytestmark = [
    pytest.mark.skipif(not (EXAMPLES / "vote.arff").exists(), reason="needs the data of Debian's weka package"),
    pytest.mark.filterwarnings("ignore:.*some folds hold none"),
]


def leaves(lines):
    """Each leaf of an indented tree, as its conditions and its class."""
    found, path = set(), []
    for line in lines:
        test, _, outcome = line.lstrip("| ").partition(": ")
        path[line.count("|") :] = [test]
        if outcome:
            found.add((tuple(path), outcome.split(" (")[0]))
    return found


@pytest.mark.skipif(not (JAR.exists() and shutil.which("java")), reason="needs Debian's weka package and java")
@pytest.mark.parametrize(
    ("name", "column", "size"), [("weather.nominal", "play", 5), ("contact-lenses", "contact-lenses", 9)]
)
def test_unpruned_plain_gain_grows_the_tree_of_id3(name, column, size):
    file = EXAMPLES / f"{name}.arff"
    command = ["java", "-cp", JAR, "weka.classifiers.trees.Id3", "-no-cv", "-t", file]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    theirs = leaves(line for line in printed.split("Time taken")[0].splitlines() if " = " in line)
    assert len(theirs) == size
    assert leaves(rules(policy.fit(file, column, criterion="gain", prune=False, min_branch=1))) == theirs


@pytest.mark.parametrize(
    ("name", "j48"), [("vote", 0.963), ("breast-cancer", 0.755), ("soybean", 0.915), ("credit-g", 0.705)]
)
def test_accuracy_is_within_three_points_of_j48(name, j48):
    """J48 allows two users on a branch."""
    assert policy.evaluate(EXAMPLES / f"{name}.arff", "class", min_branch=2).accuracy[0] >= j48 - 0.03
