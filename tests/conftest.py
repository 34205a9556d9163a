import pytest
from support.commands import Mirror, environment
from support.faults import Runner
from support.site import Site


@pytest.fixture
def serve():
    """Starts a Site, and stops it after the test."""
    sites = []

    def start(*arguments, **options):
        sites.append(Site(*arguments, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror")


@pytest.fixture
def runner():
    started = Runner(environment())
    yield started
    started.close()
