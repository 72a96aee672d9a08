def test_without_the_original_all_else_is_well(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("PREA_HOME", raising=False)
    monkeypatch.setenv("PREABRIDGE_CACHE", str(tmp_path))
    done = cli("doctor")
    assert done.status == 0
    for expected in ("libjvm", "ran: ok", "PREA_HOME", "data fetch ml-100k"):
        assert expected in done.out


def test_a_named_copy_that_is_only_sources_is_a_fault(cli, tmp_path):
    (tmp_path / "src" / "prea" / "main").mkdir(parents=True)
    (tmp_path / "src" / "prea" / "main" / "Prea.java").touch()
    done = cli("doctor", "--prea", tmp_path)
    assert done.status == 2
    assert "compiled classes" in done.out.lower()


def test_the_original_is_described(cli, prea_home):
    done = cli("doctor", "--prea", prea_home)
    assert done.status == 0
    (runnable,) = (line for line in done.out.partition("Original PREA")[2].splitlines() if "Can run:" in line)
    assert "bpmf" in runnable
