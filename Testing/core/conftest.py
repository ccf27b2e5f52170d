import pytest

from needle_detection.simulation import sample


@pytest.fixture(scope="session")
def truth():
    return sample()
