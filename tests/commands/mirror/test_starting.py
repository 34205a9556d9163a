"""Short commands take about as long as their imports, so each is held to what it needs."""

from support.site import page

PRINT_IMPORTS = {"PYTHONPROFILEIMPORTTIME": "1"}
FOR_SOME_RUNS = {"h2", "html5lib", "pypdf", "regex", "playwright", "cryptography", "ftplib", "xml.etree", "tomllib"}


def imported(ran):
    return {line.rpartition("|")[2].strip() for line in ran.err.splitlines() if line.startswith("import time:")}


def test_the_version_needs_next_to_nothing(mirror):
    modules = imported(mirror.w3mir("-v", env=PRINT_IMPORTS))
    own = {name.removeprefix("w3mirpy.") for name in modules if name.startswith("w3mirpy.")}
    assert own == {"base", "base.errors", "base.version", "cli", "cli.main"}
    assert not modules & {"dataclasses", "ada_url"}


def test_a_fix_or_update_with_nothing_to_do_imports_nothing_that_makes_files(serve, mirror):
    mirror.of(serve({"/": page("/a.html"), "/a.html": page("/")})).w3mir()
    making = {"w3mirpy.fixup.renderer", "w3mirpy.fixup.offline", "w3mirpy.outputs", "zstandard"}

    by_fix = imported(mirror.w3mfix(env=PRINT_IMPORTS))
    assert "w3mirpy.fixup.fixer" in by_fix
    fetching = {"w3mirpy.net", "w3mirpy.crawl", "w3mirpy.links.markup", "ssl", "subprocess", "shutil"}
    assert by_fix & (FOR_SOME_RUNS | making | fetching) == set()

    by_update = imported(mirror.w3mir(env=PRINT_IMPORTS))
    assert "requests" in by_update
    # Some releases of urllib3 import `zstandard`.
    assert by_update & (FOR_SOME_RUNS | making) <= {"zstandard"}
