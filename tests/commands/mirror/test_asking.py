"""The commands that start a mirror or answer questions about it: init, explain and referers."""

import os
import subprocess

from support.site import page, picture, redirect


def test_init_writes_a_config_that_works_and_all_that_git_keeps(serve, mirror):
    site = serve({"/d/": page('<img src="/p.png">'), "/p.png": picture()})
    mirror.w3mir("init", site.url.replace("http://", "http://me:hunter2@") + "/d/")
    config = mirror.text(".w3mirrc")
    assert not site.log and "hunter2" not in config and "\n# Options: remove" in config
    mirror.w3mir()
    assert mirror.links("index.html")[-1].endswith("/p.png") and not mirror.dangling()
    git = "git init -q && git ls-files --others --exclude-standard"
    assert subprocess.check_output(git, shell=True, cwd=mirror.root).split() == [b".gitignore", b".w3mirrc"]
    assert "exists already" in mirror.w3mir("init", "example.org", expect=1).err
    assert mirror.text(".w3mirrc") == config


def test_init_keeps_a_gitignore_and_refuses_what_is_no_url(mirror):
    (mirror / ".gitignore").write_text("mine")
    mirror.w3mir("init", "file:///etc", expect=2)
    assert os.listdir(mirror.root) == [".gitignore"]
    mirror.w3mir("init", "example.org")
    assert mirror.text(".gitignore") == "mine"


def test_explain_names_the_deciding_line_with_no_mirror_or_secret(mirror):
    lines = "Options: recurse, requisites", "Fetch: keep.zip", "Ignore: *.zip", "Ignore-Type: video/*"
    mirror.configure("URL: http://h/d/ docs", *lines, "Auth-User: me", "Auth-Passwd: ${UNSET_HERE}")
    paths = "d/", "d/keep.zip", "d/a.zip", "d/a.mp4", "p.png", "other/"
    assert mirror.w3mir("explain", *(f"http://h/{path}" for path in paths)).out.splitlines() == [
        "fetch http://h/d/ (.w3mirrc:1: http://h/d/) -> docs/index.html",
        "fetch http://h/d/keep.zip (.w3mirrc:3: Fetch: keep.zip) -> docs/keep.zip",
        "skip http://h/d/a.zip: ignored by a rule (.w3mirrc:4: Ignore: *.zip)",
        "skip http://h/d/a.mp4: ignored type (.w3mirrc:5: Ignore-Type: video/*)",
        "fetch http://h/p.png (.w3mirrc:2: Options: requisites) -> _external/h/p.png",
        "skip http://h/other/: outside the scope (.w3mirrc:1: http://h/d/; to bring it in: Also: http://h/other/)",
    ]
    assert "  .w3mirrc:3: Fetch: keep.zip\n  .w3mirrc:4: Ignore: *.zip\n" in mirror.w3mir("explain").out
    assert os.listdir(mirror.root) == [".w3mirrc"]


def test_an_endless_expression_names_its_line(mirror):
    mirror.configure("URL: http://h/", "Options: recurse", r"Ignore-RE: m/(a|aa)+\1$/")
    assert mirror.w3mir("explain", f"http://h/{'a' * 99}!", expect=2).err.startswith(".w3mirrc:3: Ignore-RE")


def test_explain_and_referers_answer_from_the_record(serve, mirror):
    site = serve({"/": page("old", "gone", "private", "http://elsewhere.invalid/"), "/new": page("/", "gone")})
    site.routes |= {"/old": redirect("/new#top"), "/robots.txt": "User-agent: *\nDisallow: /private"}
    mirror.of(site).w3mir()
    site.log.clear()
    asked = (f"{site.url}/{path}" for path in ("private", "gone", "old", "orphan"))
    private, gone, old, orphan = mirror.w3mir("explain", *asked).out.splitlines()
    assert private.startswith("skip") and "robots.txt:2: Disallow: /private" in private
    assert "404" in gone and f"redirects to {site.url}/new" in old and "no mirrored page links to it" in orphan
    graph = ["$/ <-  $/new", "$/gone <- $/ $/new", "$/new <- $/", "$/old <- $/", "$/private <- $/"]
    assert mirror.w3mir("referers").out.replace(site.url, "$").splitlines() == graph
    assert mirror.w3mir("referers", "elsewhere.invalid").out == f"http://elsewhere.invalid/ <- {site.url}/\n"
    assert mirror.w3mir("referers", "--redirects").out == f"{site.url}/old -> {site.url}/new#top\n"
    assert not site.log
