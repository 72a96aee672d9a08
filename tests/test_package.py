import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import preabridge as pb

ROOT = Path(__file__).resolve().parents[1]


def test_every_exported_name_exists():
    assert all(getattr(pb, name) is not None for name in pb.__all__)
    assert not hasattr(pb, "CellRunner")


def run_page(name):
    exec("".join(re.findall(r"```python\n(.*?)```", (ROOT / name).read_text(encoding="utf-8"), re.S)), names := {})
    return names


def test_the_tutorial_runs_and_says_what_it_finds(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("data", "export", "demo", "--out", ".").status == 0
    names = run_page("docs/tutorial.md")
    table = names["table"].set_index("algorithm")
    assert (table["rmse"].idxmin(), table["ndcg@10"].idxmax()) == (names["svd"].best, names["ease"].best)
    assert names["model"].algorithm == names["ease"].best
    assert "nDCG@10" in (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert run_page("docs/models.md")["tuned"].table["factors"].tolist() == [5, 10, 20]


def test_the_readmes_tour_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = run_page("README.md")
    assert names["results"].summary["sigma"].tolist() == [step / 10 for step in range(11)]
    assert (names["results"].folder / "report.html").is_file()


def test_the_docs_name_every_export_and_link_only_to_what_exists():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in pb.__all__ if f"`{name}" not in manual] == []
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
        assert [link for link in links if not (page.parent / link).exists()] == [], page.name


def test_importing_starts_no_jvm():
    script = "from preabridge import *; import jpype; print(jpype.isJVMStarted())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_the_wheel_runs_a_study_elsewhere_with_no_java(tmp_path):
    source, site = tmp_path / "source", tmp_path / "a folder é"
    for name in ("preabridge", "java"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("*.jar", "__pycache__"))
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, source)
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True)
    with zipfile.ZipFile(next(source.glob("dist/*.whl"))) as wheel:
        wheel.extractall(site)

    script = "import preabridge as pb; print(pb.__file__); pb.Study('demo', 'OSTA', sigma=0.5, repeats=1).run('out')"
    bare = {"PATH": "", "PYTHONPATH": str(site), "HOME": str(tmp_path), "LANG": "C.UTF-8"}
    said = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=bare, text=True)
    assert said.startswith(str(site))
    assert pb.Results(tmp_path / "out").table["status"].tolist() == ["ok", "ok"]
    assert (tmp_path / "out" / "report.html").is_file()


@pytest.mark.parametrize(
    ("user", "status", "said", "installed"),
    [
        (0, 0, "installing default-jdk-headless", True),
        (1000, 2, "  sudo apt-get install default-jdk-headless\n", False),
    ],
)
def test_set_up_without_javac(tmp_path, user, status, said, installed):
    log = tmp_path / "apt.log"
    for name, body in {"javac": "exit 127", "id": f"echo {user}", "apt-get": f'echo "$@" >>"{log}"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    done = subprocess.run(
        ["bash", "-c", 'source "$0"; need_javac', ROOT / "scripts" / "setup.sh"],
        env={"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == status
    assert said in done.stdout
    assert (log.exists() and "install" in log.read_text()) == installed
