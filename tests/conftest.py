import os

import pytest
from support.commands import Mirror, environment
from support.faults import Runner
from support.http2 import Http2
from support.proxy import real_proxy
from support.service import Service
from support.site import Site
from support.tls import authority_file, server_tls

JUDGES = """
    apache2 nginx chromium xorriso qpdf pdfinfo pdftotext mandoc perl git openssl ssh-keygen ssh-agent ssh-add sha256sum
    wget httrack ffmpeg ffprobe
    axe-core mediawiki dokuwiki wordpress cgit gitweb libapache2-mod-php mariadb-install-db php
    zimcheck kiwix-serve wacz replaywebpage
""".split()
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
def serve_http2(serve, tmp_path_factory, monkeypatch):
    """As `serve`, over TLS that the commands trust, with HTTP/2 on offer. Its options are those of `Http2`."""
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority_file(tmp_path_factory.mktemp("authority"))))
    return lambda routes=None, **options: serve(routes, tls=server_tls(), http2=Http2(**options))


@pytest.fixture(params=["serve", pytest.param("serve_http2", marks=pytest.mark.slow)], ids=["http1", "http2"])
def serve_either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def mirror(tmp_path):
    return Mirror(tmp_path / "mirror")


@pytest.fixture
def shelf(tmp_path):
    """A folder for mirrors, in which commands can be run."""
    return Mirror(tmp_path / "shelf")


@pytest.fixture
def web(shelf):
    """Starts `w3mir web` on the shelf, and stops it and every run after the test."""
    services = []

    def start(**options):
        services.append(Service(shelf, **options))
        return services[-1]

    yield start
    for service in services:
        service.close()


@pytest.fixture
def proxy(tmp_path):
    """The host and port of a proxy that wants a login."""
    with real_proxy(tmp_path) as address:
        yield address


@pytest.fixture
def runner():
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    started = Runner(environment())
    yield started
    started.close()
