import pytest

from tests.engines.prea.support import compile_stand_in


@pytest.fixture(scope="session")
def stand_in(tmp_path_factory):
    """A folder of classes of our own that have PREA's names."""
    return compile_stand_in(tmp_path_factory.mktemp("stand-in") / "classes")
