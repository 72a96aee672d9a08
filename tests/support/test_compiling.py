import runpy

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
