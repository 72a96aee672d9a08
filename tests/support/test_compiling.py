import runpy
import subprocess
import sys

import numba

from preabridge.support.compiling import compiled


def test_a_loop_compiles_where_no_folder_can_hold_its_cache(tmp_path, monkeypatch):
    (tmp_path / "loop.py").write_text("def twice(number):\n    return 2 * number\n")
    (tmp_path / "__pycache__").touch()  # a file in a folder's place stops even root
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    twice = compiled(runpy.run_path(tmp_path / "loop.py")["twice"])
    assert twice(4) == 8
    assert twice.stats.cache_path is None


def test_an_upgrade_that_renames_a_class_does_not_trip_over_the_cache(tmp_path):
    source = """
from collections import namedtuple
from preabridge.support.compiling import compiled
{0} = namedtuple("{0}", "value")
@compiled
def opened(box):
    return box.value
"""
    for name in ("Before", "After"):
        (tmp_path / "loops.py").write_text(source.format(name))
        script = f"import loops; print(loops.opened(loops.{name}(3)))"
        assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path) == b"3\n"
        assert list(tmp_path.rglob("*.nbi"))
