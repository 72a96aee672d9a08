import pytest

from preabridge.privacy import perturb


@pytest.fixture(scope="module", autouse=True)
def repeatable():
    """A call of `perturb` with no seed gets seed 0, so that no test of a mechanism or an attack passes by chance."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(perturb, "secret_seed", lambda: 0)
        yield
