import os

import pytest
from support.commands import Mirror, environment
from support.faults import Runner
from support.site import Site

JUDGES = (
    "chromium xorriso qpdf pdfinfo pdftotext mandoc perl git openssl ssh-keygen ssh-agent ssh-add sha256sum".split()
)
"""Other programs that tests check our output with."""


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    """Skips a test whose judge is not installed, unless W3MIR_TEST_ALL is set."""
    try:
        return (yield)
    except FileNotFoundError as error:
        if error.filename in JUDGES and not os.environ.get("W3MIR_TEST_ALL"):
            pytest.skip(f"needs {error.filename}")
        raise


pytest_runtest_call = pytest_runtest_setup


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
