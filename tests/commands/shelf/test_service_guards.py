"""What the service refuses."""

import os
import re

import pytest
from support.commands import Mirror
from support.service import ask, until
from support.site import page

from w3mirpy.base import limits


def test_only_the_token_opens_the_api_and_no_name_leaves_the_shelf(shelf, web, serve, tmp_path):
    site = serve({"/": page(text="copied")})
    Mirror(shelf / "docs").of(site).w3mir()
    (shelf / "link").symlink_to(Mirror(tmp_path / "private").of(site).root)
    Mirror(shelf / os.fsdecode(b"caf\xe9")).of(site)
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    browser.chmod(0o755)
    service = web(flags=(), W3MIR_TOKEN="a+b/c#", BROWSER=str(browser))
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/#token=a%2Bb%2Fc%23", service.page_url)
    until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip() == service.page_url)

    operations = [(method, path) for path, each in service.get("/openapi.json")["paths"].items() for method in each]
    for method, path in operations:
        assert ask(service.url + path.replace("{name}", "docs"), method.upper()).status == 401
    assert [path for method, path in operations if method == "delete"] == [
        *("/api/tasks/{task_id}", "/api/mirrors/{name}/exports/{file}")
    ]
    service.call("GET", "/mirrors", headers={"Authorization": "Bearer a+b/c"}, expect=401)
    copy = service.get("/mirrors/docs/copy")["url"]
    copies_origin = re.match("http://[^/]+", copy)[0]
    for foreign in ({"Host": "rebound.example"}, {"Origin": "null"}, {"Origin": copies_origin}):
        service.call("GET", "/mirrors", headers=foreign, expect=403)
    service.call("GET", "/mirrors", headers={"Host": "localhost:1234", "Origin": "http://localhost:1234"})

    assert [each["name"] for each in service.get("/mirrors")] == ["caf\udce9", "docs"]
    for name in ("..", "%2e%2e", "..%2Fprivate", "link", "%00", "x" * 5000, "docs%2F..%2Flink"):
        service.call("GET", f"/mirrors/{name}/config", expect=404)
    for name in ("../out", str(tmp_path / "out"), "a\\b", ".git", "", " a", "a\0", "\ud800", "w3mir.ini", "x" * 65):
        service.call("POST", "/mirrors", {"name": name, "url": site.url}, expect=422)
    for url in ("file:///etc/hosts", "", "http://[", f"{site.url}/\nCd: /tmp", 7):
        service.call("POST", "/mirrors", {"name": "new", "url": url}, expect=422)
    assert "not JSON" in service.call("POST", "/mirrors", body="{", expect=422).cause
    service.call("POST", "/mirrors", {"name": "new", "url": site.url, "lines": ["Depth: deep"]}, expect=422)
    assert not ((shelf / "new").exists() or (tmp_path / "out").exists())
    too_long = {"Content-Length": str(limits.API_BODY_SIZE + 1)}
    assert "limit" in service.call("PUT", "/mirrors/docs/config", headers=too_long, expect=413).cause
    service.call("PUT", "/mirrors/docs/config", body=iter([b"#" * limits.API_BODY_SIZE, b"#"]), expect=413)

    assert copies_origin != service.url
    assert b"copied" in ask(ask(copy).headers["Location"]).body
    for name in (".w3mirrc", ".referers", "../../../private/.w3mirrc", "%2e%2e/link/.w3mirrc", "%00"):
        assert ask(copy + name).status == 404
    assert ask(f"{copies_origin}/guess/docs/index.html").status == 404
    assert ask(f"{copies_origin}/api/mirrors", headers={"Authorization": f"Bearer {service.token}"}).status == 404
    assert ask(copy, headers={"Host": "rebound.example"}).status == 403


@pytest.mark.slow
def test_generated_requests_get_only_documented_answers(shelf, web, serve):
    import hypothesis
    import schemathesis
    from schemathesis import checks
    from schemathesis.specs.openapi import checks as openapi

    site = serve({"/": page("a.html"), "/a.html": page(text="one")})
    for name in ("resting", "busy"):
        Mirror(shelf / name).of(site, "History: on").w3mir()
    Mirror(shelf / "new").of(site)
    # Whatever address is made up, a run or a forecast can ask only the test's own site for it.
    service = web(**dict.fromkeys(("http_proxy", "https_proxy", "ftp_proxy"), site.url))
    schema = schemathesis.openapi.from_dict(service.get("/openapi.json"))
    wanted = [
        checks.not_a_server_error,
        openapi.status_code_conformance,
        openapi.content_type_conformance,
        openapi.response_schema_conformance,
    ]
    rounds = 30 * int(os.environ.get("W3MIR_TEST_ROUNDS", 1))

    for operation in (each.ok() for each in schema.get_all_operations()):
        starts_runs = operation.path.endswith("start")
        names = ["busy", None] if starts_runs else ["resting", "resting", "new", None]
        cases = hypothesis.strategies.one_of(map(operation.as_strategy, schemathesis.GenerationMode))

        @hypothesis.settings(
            max_examples=6 if starts_runs else rounds,
            derandomize=True,
            database=None,
            deadline=None,
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(cases, hypothesis.strategies.sampled_from(names))
        def holds(case, name):
            if name and "name" in case.path_parameters:
                case.path_parameters["name"] = name
            if case.path == "/api/forecasts" and isinstance(case.body, dict) and isinstance(case.body.get("url"), str):
                case.body["url"] = f"{site.url}/{case.body['url']}"
            # A made-up Content-Length or the like is no HTTP, and never reaches the API.
            case.headers = {key: value for key, value in (case.headers or {}).items() if key.lower() == "if-match"}
            headers = {"Authorization": f"Bearer {service.token}"}
            case.call_and_validate(base_url=service.url, headers=headers, checks=wanted)

        holds()
