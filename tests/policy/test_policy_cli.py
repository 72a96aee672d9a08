import inspect
import io
import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from preabridge import policy
from preabridge.policy.synthetic import synthetic
from tests.policy.tables import table

ROOT = Path(__file__).resolve().parents[2]
AWKWARD = ["<script>alert(1)</script>", "$x^$", "=1+1", "[bold]a\x1b[2J"]


@pytest.fixture
def folder(tmp_path, monkeypatch, demo_file):
    monkeypatch.chdir(tmp_path)
    synthetic(200).to_csv("users.csv", index=False)
    return tmp_path


def svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.parametrize(
    "words",
    [
        "users.csv --policy photos --policy phone --ignore birthday region",
        "users.csv --policy photos phone --ignore birthday,region",
        "users.csv --ignore=birthday region --policy=photos Phone --no-prune",
        "--policy photos,phone --ignore birthday,region users.csv",
    ],
)
def test_ways_to_name_columns(cli, folder, words):
    assert cli("policy", "fit", *words.split(), "--out", "new/m.json").status == 0
    advisor = policy.load("new/m.json")
    assert advisor.attributes == ["photos", "phone"]
    assert advisor.features == ["age", "gender", "education", "married"]


def test_options_reach_the_trees(cli, folder):
    options = (
        "--criterion gain --no-prune --min-branch 3 --purity 0.9 --max-depth 4 --categorical age --keep phone birthday"
    )
    same = {"criterion": "gain", "prune": False, "min_branch": 3, "purity": 0.9, "max_depth": 4}
    words = ["users.csv", "--policy", "photos", *options.split(), "--order", "only me", "friends", "public"]
    same |= {"categorical": "age", "keep": "phone,birthday", "order": "only me,friends,public"}
    cli("policy", "fit", *words, "--out", "m.json")
    policy.fit("users.csv", "photos", **same).save("python.json")
    assert Path("m.json").read_text() == Path("python.json").read_text()
    printed = cli("policy", "evaluate", *words, "--folds", 3, "--seed", 5, "--json").out
    assert json.loads(printed) == policy.evaluate("users.csv", "photos", folds=3, seed=5, **same).to_dict("records")


@pytest.mark.parametrize("command", ["fit", "evaluate"])
def test_every_keyword_of_the_function_is_an_option(cli, monkeypatch, command):
    monkeypatch.setenv("COLUMNS", "200")
    printed = cli("policy", command, "--help").out
    taken = inspect.signature(policy.fit).parameters | inspect.signature(getattr(policy, command)).parameters
    keywords = [name for name, one in taken.items() if one.kind is one.KEYWORD_ONLY]
    assert [name for name in keywords if not re.search(rf"--{name.replace('_', '-')}\b", printed)] == []


def test_a_table_in_another_encoding(cli, folder):
    table("town,p", (5, "Vic", "x"), (5, "Mataró", "y")).to_csv("old.csv", index=False, encoding="cp850")
    cli("policy", "fit", "old.csv", "--policy", "p", "--encoding", "cp850", "--out", "m.json")
    assert "town = Mataró: y" in cli("policy", "show", "m.json").out
    assert "11,p,y,1.0,5," in cli("policy", "suggest", "m.json", "old.csv", "--encoding", "cp850").out


def test_the_demo_says_that_it_is_synthetic(cli):
    done = cli("policy", "evaluate", "demo", "--folds", 2, "--json")
    assert "synthetic" in done.err
    assert [row["accuracy"] > row["majority_accuracy"] + 0.1 for row in json.loads(done.out)] == [True] * 3


def test_suggest_prints_rule_support_and_fallback(cli, folder):
    out = cli("policy", "suggest", "demo.json", "age=27", "Gender=f").out
    assert " ".join(out.splitlines()[2].split()) == "photos friends age <= 30 and gender = F 87% 222"
    assert "photos: married is missing" in out
    assert cli("policy", "suggest", "demo.json", "age=27,gender=F").out == out


@pytest.mark.parametrize(
    ("flags", "birthday"), [("", "friends"), ("--cautious", "friends"), ("--no-cautious", "public")]
)
def test_suggest_and_evaluate_are_cautious_unless_told_not_to_be(cli, folder, flags, birthday):
    users = table("kind,birthday", (20, "a", "only me"), (35, "a", "friends"), (45, "a", "public"))
    users.to_csv("mixed.csv", index=False)
    learning = "mixed.csv", "--policy", "birthday", "--order", "only me,friends,public"
    cli("policy", "fit", *learning, "--out", "m.json")
    assert (
        json.loads(cli("policy", "suggest", "m.json", "kind=a", "--json", *flags.split()).out)[0]["policy"] == birthday
    )
    printed = cli("policy", "evaluate", *learning, "--folds", 5, *flags.split()).out
    assert printed.splitlines()[2].split()[1] == f"{(users.birthday == birthday).mean():.4f}"


def test_a_table_of_new_users_gives_csv_or_json(cli, folder):
    printed = cli("policy", "suggest", "demo.json", "users.csv").out
    listed = cli("policy", "suggest", "demo.json", "users.csv", "--out", "s.csv", "--json").out
    assert Path("s.csv").read_text() == printed
    assert pd.read_csv(io.StringIO(printed)).policy.tolist() == [row["policy"] for row in json.loads(listed)]
    assert len(json.loads(listed)) == 600


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fit users.csv --out m.json", "Name the policy columns"),
        ("fit users.csv --policy photos --out ./users.csv", "would overwrite"),
        ("fit absent.csv --policy photos --out m.json", "no file"),
        ("fit demo --out .", "a folder has that name"),
        ("suggest demo.json users.csv --out users.csv", "would overwrite"),
        ("suggest demo.json age=27 F", "Expected FEATURE=VALUE"),
        ("suggest demo.json age=27 age=28", "given twice"),
        ("suggest demo.json age=27 --out s.json", "writes CSV"),
        ("suggest users.csv age=27", "not a policy model"),
        ("fit users.csv --policy photos --experienced age --out m.json", "needs quotes"),
        ("fit users.csv --policy photos --demographics users.csv --out m.json", "goes with a long table"),
        ("fit demo --long age,region,phone --demographics users.csv --out users.csv", "would overwrite"),
        ("show absent.json", "no model file"),
        ("show demo.json --attribute fotos", "Did you mean 'photos'"),
        ("show demo.json --out tree.pdf", ".png or .svg"),
        ("show demo.json --out tree.png --depth 13", "depth of 12"),
        ("evaluate demo --folds 1", "2 or more"),
    ],
)
def test_a_mistake_gets_a_message_and_changes_nothing(cli, folder, words, message):
    before = {file: file.read_bytes() for file in folder.iterdir()}
    done = cli("policy", *words.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert {file: file.read_bytes() for file in folder.iterdir()} == before


def test_users_text_stays_text(cli, folder):
    users = table("$f^$,=p", *((5, text, text) for text in AWKWARD))
    policy.fit(users, "=p", keep="$f^$").save("m.json")
    shown = cli("policy", "show", "m.json").out
    assert cli("policy", "show", "m.json", "--out", "t.svg").status == 0
    for text in AWKWARD:
        visible = text.replace("\x1b", r"\x1b")
        assert f"$f^$ = {visible}: {visible} (100% of 5 users)" in shown
        assert f"$f^$ = {visible}" in svg_texts("t.svg")
        assert f"= {visible}" in cli("policy", "suggest", "m.json", f"$f^$={text}").out
    assert cli("policy", "show", "m.json", "--out", "t.PNG").status == 0
    assert Path("t.PNG").read_bytes().startswith(b"\x89PNG")
    users.to_csv("new.csv", index=False)
    printed = cli("policy", "suggest", "m.json", "new.csv").out
    assert ",'=p,'=1+1," in printed
    assert "\x1b" not in printed


def test_large_trees_are_summed_up(cli, folder):
    policy.fit(table("town,p", *((5, f"t{n}", "xy"[n % 2]) for n in range(100))), "p").draw("wide.svg")
    assert {"61 rarer values", "305 users"} <= set(svg_texts("wide.svg"))
    lines = cli("policy", "show", "demo.json", "--attribute", "phone", "--depth", 1).out.splitlines()
    assert len(lines) == 3
    assert lines[2].endswith("of 913 users) ... 2 rules below")


def test_the_advisor_loads_no_jvm_and_no_plotting():
    code = "import sys, preabridge.cli.policy as c; c.policy.fit('demo'); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True)
    assert not {"jpype", "matplotlib", "sklearn"} & set(done.stdout.split())


def test_the_example_runs(folder, capsys):
    runpy.run_path(str(ROOT / "examples" / "policy_advisor.py"))
    assert "married = no and age <= 30 and gender = F" in capsys.readouterr().out
    assert "photos: 6 rules" in svg_texts("photos.svg")


def test_the_manuals_site_is_what_is_printed(cli, folder, capsys):
    runpy.run_path(str(ROOT / "examples" / "policy_database.py"))
    assert "cautious: public is the commonest" in capsys.readouterr().out
    manual = (ROOT / "docs" / "policy.md").read_text(encoding="utf-8").replace("\\\n", "")
    examples = re.findall(r"^\$ preabridge (.*(?:settings.csv|site.json).*)\n([^$`]*)", manual, re.M)
    assert len(examples) == 4
    for command, shown in examples:
        assert cli(*shlex.split(command)).out.split() == shown.split()
    assert "Learnt from 1,296 of 3,000 users" in cli("policy", "show", "site.json").err


def test_rules_may_repeat(cli, folder):
    rules = ["--experienced", "age >= 30", "region != 'west'", "--experienced=married=yes", "--ignore=phone,birthday"]
    printed = cli("policy", "fit", "users.csv", "--policy", "photos", *rules, "--out", "m.json").out
    assert "of 200 users: age >= 30 and region != west and married = yes" in printed


def test_the_table_for_timing_has_ten_features_and_ten_attributes(folder, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["policy_at_scale.py", "large.csv", "300"])
    runpy.run_path(str(ROOT / "examples" / "policy_at_scale.py"))
    assert len(policy.fit("large.csv", [f"p{number}" for number in range(10)]).features) == 10
    users = pd.read_csv("large.csv")
    assert users.shape == (300, 20)
    assert users.isna().to_numpy().mean() == pytest.approx(0.1, abs=0.02)


def test_the_manuals_first_example_is_what_is_printed(cli, folder):
    manual = (ROOT / "docs" / "policy.md").read_text(encoding="utf-8")
    shown = manual.split("age=27 gender=F\n")[1].split("```")[0]
    assert cli("policy", "suggest", "demo.json", "age=27", "gender=F").out.split() == shown.split()
