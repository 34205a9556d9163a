"""Whatever a site went through, a last clean update gives what a fresh mirror has."""

import os
import posixpath
import random
import re
import shutil
from urllib.parse import unquote

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support.commands import Mirror
from support.site import Answer, page, redirect

PATHS = ["/a", "/a/", "/a/index.html", "/A.html", "/a.html", "/a.html?x=1", "/b/c.html", "/s.js?v=1", "/s.js?v=2"]
paths, link_lists = st.sampled_from(PATHS), st.lists(st.sampled_from(["/", *PATHS]), max_size=4)
TROUBLES = [
    Answer(status=500),
    Answer(status=403),
    Answer("half a page", cut_after=3),
    page(text="for sale"),
    redirect("/a"),
]


def graph_of(mirror):
    """Each file's text, with its local links replaced by the label of what they open. Names may differ."""
    files = {name: data.decode() for name, data in mirror.files().items()}

    def label(name, link):
        if "://" in link:
            return link
        return re.search(
            r"\[.*?\]|for sale", files[posixpath.normpath(posixpath.join(name, "..", unquote(link.partition("?")[0])))]
        )[0]

    return {re.sub(r'href="(.*?)"', lambda link, name=name: label(name, link[1]), text) for name, text in files.items()}


def test_a_changing_and_failing_site(serve, runner, tmp_path):
    site = serve()

    class History(RuleBasedStateMachine):
        @initialize(links=st.lists(link_lists, min_size=len(PATHS), max_size=len(PATHS)))
        def begin(self, links):
            shutil.rmtree(tmp_path)
            self.mirror = Mirror(tmp_path / "kept").of(site, "Retries: 0")
            self.routes, self.edition = {"/": page(*PATHS, text="[/]")}, 0
            for path, each in zip(PATHS, links, strict=True):
                self.write(path, each, "text/html")
            self.run([], {}, None)

        @rule(path=st.sampled_from(["/", *PATHS]), links=link_lists, kind=st.sampled_from(["text/html", "text/plain"]))
        def write(self, path, links, kind):
            self.edition += 1
            text = f"[{path} {self.edition}]"
            kind = "text/html" if path == "/" else "text/javascript" if ".js" in path else kind
            self.routes[path] = Answer(page(*links, text=text) if kind == "text/html" else text, type=kind)

        @rule(path=paths)
        def delete(self, path):
            self.routes.pop(path, None)

        @rule(path=paths, to=paths)
        def move(self, path, to):
            # A loop is a failure, which keeps the old copy, so it must not last.
            if to != path and getattr(self.routes.get(to), "status", 200) == 200:
                self.routes[path] = redirect(to)

        @rule()
        def share(self):
            if "/a/" in self.routes and self.routes["/a/"].status == 200:
                self.routes["/a/index.html"] = self.routes["/a/"]

        @rule(index=st.integers(0, 20), edit=st.booleans())
        def meddle(self, index, edit):
            if names := list(self.mirror.files()):
                file = self.mirror / names[index % len(names)]
                file.unlink()
                if edit:
                    file.write_text("[mine]")

        @rule(
            flags=st.sampled_from(
                [[], ["-R"], ["-R", "--force"], ["-lc"], ["-e", "Max-Files: 1"], ["-e", "Fixup: off"]]
            ),
            troubles=st.dictionaries(st.sampled_from(["/", *PATHS]), st.sampled_from(TROUBLES), max_size=3),
            kill=st.none() | st.integers(0, 30),
        )
        def run(self, flags, troubles, kill):
            site.routes = self.routes | troubles
            code, said = runner.w3mir(self.mirror, *flags, fault="" if kill is None else "kill", at=kill)
            assert code in (0, 1, 3, -9), said

        def teardown(self):
            if not hasattr(self, "mirror"):
                return
            site.routes, fresh = self.routes, Mirror(tmp_path / "fresh").of(site)
            # The first run may only finish a pass that began on an earlier site.
            runner.w3mir(self.mirror, "-R", "--force")
            assert runner.w3mir(self.mirror, "-R", "--force") == runner.w3mir(fresh) == (0, "")
            assert graph_of(self.mirror) - {"[mine]"} == graph_of(fresh)

    examples = 12 * int(os.environ.get("W3MIR_TEST_ROUNDS", 1))
    limits = settings(
        max_examples=examples,
        stateful_step_count=16,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(7)(History), settings=limits)


def unreadable(links):
    """Every way in which a page that has these links can fail to give them."""
    nofollow = '<meta name="robots" content="nofollow">'
    return [
        *(Answer(status=status) for status in (400, 401, 403, 408, 500)),
        Answer(page(*links, text="cut"), cut_after=3),
        Answer(b"\x1f\x8b damaged", headers={"Content-Encoding": "gzip"}),
        Answer(""),
        Answer('{"error": 1}', type="application/json"),
        Answer(page(*links, text="large".ljust(5000))),
        Answer(page(*links, text="helper dies".ljust(20_000))),
        Answer(page(*links, head=nofollow)),
        Answer(page(*links, text="tagged"), headers={"X-Robots-Tag": "nofollow"}),
        Answer(page(head="<title>DDoS-Guard</title>")),
        redirect("/loop"),
        redirect("/login"),
        redirect("mailto:someone@example.org"),
    ]


def test_no_file_goes_while_the_site_serves_it_and_links_to_it(serve, runner, tmp_path):
    names = [f"/p{number}.html" for number in range(8)]
    site = serve()
    for history in range(3 * int(os.environ.get("W3MIR_TEST_ROUNDS", 1))):
        chance = random.Random(history)
        mirror = Mirror(tmp_path / str(history)).of(
            site, "Options: remove", "Sitemap: " + site.url + "/map.xml", "Retries: 0"
        )
        # Each page hangs on one link or sitemap entry, so that losing any would show.
        links = {name: [] for name in ("/", "/map.xml", *names)}
        for number, name in enumerate(names):
            links[chance.choice(["/", "/map.xml", *names[:number]])].append(name)
        healthy = {name: page(*targets, text=name) for name, targets in links.items()}
        entries = "".join(f"<url><loc>$SITE{name}</loc></url>" for name in links["/map.xml"])
        healthy |= {"/map.xml": f"<urlset>{entries}</urlset>", "/loop": redirect("/loop2"), "/loop2": redirect("/loop")}
        healthy |= {"/login": page(text="log in")}
        site.routes = healthy
        assert runner.w3mir(mirror)[0] == 0
        files = set(mirror.files())
        for _ in range(10):
            troubled = chance.sample(sorted(links), 3)
            site.routes = healthy | {name: chance.choice(unreadable(links[name])) for name in troubled}
            site.routes["/robots.txt"] = chance.choice(["", f"User-agent: *\nDisallow: {chance.choice(names)}"])
            flags = chance.choice([[], [], ["-e", "Max-File-Size: 4k"], ["-e", "Max-Files: 1"]])
            code, said = runner.w3mir(mirror, *flags, fault="helpers die")
            assert code in (0, 1, 3), said
            assert files <= set(mirror.files()), (history, site.routes, flags, said)
