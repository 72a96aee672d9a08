"""Which edits to a user's code a resumed study notices."""

import sys
import textwrap
from pathlib import Path

import pytest

import preabridge as pb
from preabridge.study.store import Store
from preabridge.user_code import modules
from preabridge.user_code.identity import Description, is_own_file
from tests.study.studies import assert_same_numbers

OWN = '''"""About it."""
import importlib
{top}

class Model:
    """About it."""
    def fit(self, train):
        """About it."""
        {in_model}

    def predict(self, users, items):
        return [3] * len(users)

def mechanism(view, sigma):
    """About it."""
    {in_mechanism}
    return view.train.head(500)

def attack(published, truth):
    """About it."""
    {in_attack}
    return 1
'''
HELPER = '"""About it."""\nLEVEL = 3\n'
LAZILY = "import lab.helper"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    for name, text in {"__init__": "", "helper": HELPER, "relay": "from . import helper", "unused": HELPER}.items():
        (tmp_path / "lab" / f"{name}.py").write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    tests = str(Path(__file__).parents[1])  # they would count as the user's, and take long to read
    monkeypatch.setattr(modules, "is_own_file", lambda file: is_own_file(file) and not file.startswith(tests))
    yield tmp_path
    forget()


def forget():
    """As in a new process."""
    for name in [name for name in sys.modules if name.partition(".")[0] == "lab"]:
        del sys.modules[name]


def write(home, **parts):
    (home / "own.py").write_text(
        OWN.format(**dict.fromkeys(["top", "in_model", "in_mechanism", "in_attack"], "") | parts)
    )


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    forget()


def run(data, folder="out", **running):
    study = pb.Study(data, "own.py:mechanism", "own.py:Model", sigma=0.5, repeats=1, attacks="own.py:attack")
    return study.run(folder, report=False, progress=False, **running)


@pytest.mark.parametrize(
    "parts",
    [
        {"in_model": LAZILY},
        {"in_mechanism": LAZILY},
        {"in_attack": LAZILY},
        {"in_model": "from lab import relay"},
        {"in_model": "from lab.helper import LEVEL", "top": LAZILY},
        {"in_model": "importlib.import_module('lab.' + 'helper')", "top": LAZILY},
        {"in_model": "exec('import lab.helper')"},
        {"in_model": "lab.helper.LEVEL", "top": LAZILY},
        {"in_model": "getattr(helper, 'LEVEL')", "top": "from lab import helper"},
    ],
    ids=str,
)
def test_an_edit_to_a_module_that_was_used_is_noticed(small, home, parts):
    write(home, **parts)
    run(small)
    edit(home / "lab/helper.py", "3", "4")
    with pytest.raises(pb.InputError, match=r"differs in: your code \(.*helper\.py was edited\)"):
        run(small, extend=True)


def test_docstrings_comments_and_unused_modules_may_change(small, home):
    write(home, top="import lab.unused", in_model=f"{LAZILY}\n        if not len(train): import lab.relay")
    first = run(small)
    with Store.open(first.folder) as store:
        assert set(store.fact("identity")["modules"]) == {"lab", "lab.helper"}
    edit(home / "lab/unused.py", "3", "4")
    edit(home / "lab/relay.py", "helper", "unused")
    for new in ('"""Other words."""  # and a comment\n', "# No docstring.\n"):
        for path in (home / "own.py", home / "lab/helper.py"):
            edit(path, '"""About it."""', new)
        resumed = run(small)
        assert resumed.table["seconds"].tolist() == first.table["seconds"].tolist()
        for path in (home / "own.py", home / "lab/helper.py"):
            path.write_text(path.read_text().replace(new, '"""About it."""'))
    edit(home / "own.py", "About", "More on")
    assert_same_numbers(run(small), run(small, "whole"))
    edit(home / "own.py", "500", "400")
    with pytest.raises(pb.InputError, match=r"settings \(mechanism has changed\)"):
        run(small)


def test_a_module_that_only_failed_may_be_mended(small, home):
    write(home, in_model=f"{LAZILY}; assert lab.helper.LEVEL == 4")
    with pytest.warns(UserWarning, match="rows failed"):
        run(small)
    edit(home / "lab/helper.py", "3", "4")
    assert set(run(small).table["status"]) == {"ok"}


def test_a_module_counts_as_it_was_when_imported(small, home):
    write(home, in_model=f"{LAZILY}; open('lab/helper.py', 'w').write('LEVEL = 4')")
    run(small, jobs=1)
    forget()
    with pytest.raises(pb.InputError, match="was edited"):
        run(small)


def digest(body):
    return Description(compile(f"def f(a, b):\n{textwrap.indent(body, '    ')}", "", "exec")).digest


def test_the_digest_of_code_is_what_it_does():
    plain = "class C:\n  x = (1, 2)\nfor i in a:\n  if i: return None\n"
    dressed = '"Doc"\nclass C:\n  "Doc"\n  x = (1,  # one\n    2)\n\nfor i in a:\n  if i:\n    return None\n'
    assert digest(plain) == digest(dressed)
    others = [
        *("return 'a'", "return 'b'", "return a - b", "return b - a", "return a(x=1)", "return a(y=1)", "return 1"),
        *("return 1.0", "if a:\n  b()\n  a()", "if a:\n  b()\na()", "return a < b", "return a > b", "return a.x"),
        *("try:\n  a()\n  b()\nexcept E: pass", "a()\ntry:\n  b()\nexcept E: pass", "return a.y"),
    ]
    assert len(set(map(digest, others))) == len(others)
