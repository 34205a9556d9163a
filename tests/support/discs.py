"""Reads discs with other programs than ours."""

import subprocess
from html import escape

_HITS = """() => [...document.querySelectorAll("#results li")].map((hit) => ({
    name: decodeURIComponent(hit.querySelector("a").getAttribute("href")).replace("mirror/", ""),
    title: hit.querySelector("a").textContent,
    snippet: hit.querySelector(".snippet").textContent,
    marked: [...hit.querySelectorAll(".snippet mark")].map((mark) => mark.textContent),
}))"""


def titled(title, body="", head=""):
    return f'<!doctype html><meta charset="utf-8"><title>{escape(title)}</title>{head}<body>{body}'


def listing(routes, title="The Manual"):
    """`routes`, with a start page that links to each."""
    return {"/": titled(title, "".join(f'<a href="{path}">·</a>' for path in routes)), **routes}


def tree(root):
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def extracted(image, names="joliet"):
    """The folder that xorriso makes of an image, going by the Joliet or the Rock Ridge names alone."""
    folder = image.with_name(f"{image.stem} {names}")
    command = ["xorriso", "-read_fs", {"joliet": "norock", "rock": "nojoliet"}[names], "-osirrox", "on"]
    subprocess.run([*command, "-indev", image, "-extract", "/", folder], capture_output=True, check=True)
    subprocess.run(["chmod", "-R", "u+w", folder], check=True)
    return folder


def passes_sha256sum(folder):
    return subprocess.run(["sha256sum", "--strict", "--quiet", "-c", "SHA256SUMS"], cwd=folder).returncode == 0


def search(page, query):
    page.fill("input[type=search]", query)
    page.wait_for_selector("#results[aria-busy=false]", state="attached")
    return page.evaluate(_HITS)
