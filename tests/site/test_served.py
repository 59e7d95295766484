import json
import re
import shutil
import subprocess
import zlib
from functools import cache
from urllib.parse import urldefrag, urljoin

import httpx
import pytest

from tests.acl_data import measured_verdicts
from tests.sampling import OWN_OPERATORS
from tests.site.reading import ReadPage


@cache
def _certificates():
    """Every httpx call would otherwise load them anew, which takes longer than serving a page."""
    return httpx.create_ssl_context()


def read(address):
    return ReadPage(httpx.get(address, verify=_certificates()).raise_for_status().text)


def printed_by_python(source, capsys):
    exec(source, {})
    return capsys.readouterr().out


def is_followed(url):
    """There are thousands of pages on operators and comparisons, so only some."""
    return (
        not re.search("operators/|op=|compare", url)
        or zlib.crc32(url.split("/", 3)[3].encode()) % 40 == 0
        or "npu" in url
    )


@pytest.mark.parametrize("server", ["site", "own_site"])
def test_no_link_or_anchor_is_broken(server, request):
    root = request.getfixturevalue(server)
    pages, links, pending = {}, set(), [root]
    with httpx.Client() as client:
        while pending:
            if (address := pending.pop()) not in pages:
                reply = client.get(address).raise_for_status()
                pages[address] = ReadPage(reply.text if "html" in reply.headers["content-type"] else "")
                found = {urldefrag(urljoin(address, link)) for link in set(pages[address].links)}
                assert all(url.startswith(root) for url, _ in found)
                links |= found
                pending += [url for url, _ in found if is_followed(url)]
    assert {f"{root}docs", f"{root}check", f"{root}static/try.js"} <= pages.keys()
    assert [(url, anchor) for url, anchor in links if anchor and url in pages and anchor not in pages[url].ids] == []


def test_the_link_of_every_verdict_finds_its_rule(site, validator):
    verdicts = [validator.validate(case["config"], suggestions=False) for case in measured_verdicts("acl-52.3")]
    anchors = {}
    for path, anchor in (urldefrag(each.docs) for verdict in verdicts for each in verdict.failures + verdict.warnings):
        anchors.setdefault(path, set()).add(anchor)
    assert len(anchors) > 50
    for path, wanted in anchors.items():
        assert wanted <= set(read(urljoin(site, path)).ids)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_every_operators_example_runs_as_curl_and_as_python(site, capsys):
    for op in OWN_OPERATORS:
        curl, python = read(f"{site}operators/{op}").blocks
        outputs = json.loads(subprocess.run(["sh", "-c", curl], capture_output=True, check=True).stdout)["outputs"]
        assert "'data': [" in str(outputs), op
        assert printed_by_python(python, capsys) == f"{outputs}\n"


def test_every_other_targets_example_is_a_run_too(site, capsys):
    for op, operator in OWN_OPERATORS.items():
        for target in list(filter(operator.rows.get, operator.rows))[1:]:
            assert "'data': [" in printed_by_python(read(f"{site}operators/{op}?target={target}").blocks[1], capsys)


@pytest.mark.parametrize("path", ["operators/rope", "operators/gate?target=npu-2"])
def test_the_example_of_an_operator_without_a_kernel_is_answered(own_site, path, capsys):
    assert printed_by_python(read(own_site + path).blocks[1], capsys) == "True\n"


@pytest.mark.parametrize(
    ("path", "status", "hint"),
    [
        ("operators/mull", 404, "did you mean 'mul'"),
        ("operators/mul?target=acl-52", 400, "did you mean 'acl-52.3'"),
        ("?target=<b>", 400, "unknown target"),
        ("try?op=cnv2d", 400, "did you mean 'conv2d'"),
        ("compare?from=ac&to=default", 400, "from: unknown target"),
        ("static/site.py", 404, "unknown static file"),
        ("v1/diff?from=default", 400, "to"),
        ("v1/diff?from=default&to=acl-52", 400, "did you mean 'acl-52.3'"),
        ("v1/diff?from=default&to=default&format=markdwn", 400, "did you mean 'markdown'"),
    ],
)
def test_a_wrong_name_is_told_with_the_nearest_right_one(site, path, status, hint):
    reply = httpx.get(site + path)
    assert reply.status_code == status
    assert hint in reply.json()["detail"]


def test_a_model_reports_link_to_all_operators_leads_to_the_overview(site):
    assert httpx.get(f"{site}operators", follow_redirects=True).url == site


def test_a_diff_is_served_in_each_format(site):
    def diff(**more):
        return httpx.get(f"{site}v1/diff", params={"from": "acl-19.05", "to": "acl-21.02"} | more)

    assert diff().json()["operators"][-1]["types"]["src"] == {"from": "F16/F32/QASYMM8", "to": "All"}
    assert diff(format="text").text.startswith("acl-19.05 -> acl-21.02\n")
    assert diff(format="markdown").headers["content-type"].startswith("text/markdown")
