import pytest

from preabridge import policy


@pytest.fixture(scope="session")
def demo():
    return policy.fit("demo")


@pytest.fixture
def demo_file(demo, tmp_path):
    demo.save(tmp_path / "demo.json")
    return tmp_path / "demo.json"
