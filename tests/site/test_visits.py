"""What a visitor does, in Chromium and in Firefox."""

import base64
import json
import os
import re
import subprocess
import zlib
from urllib.parse import urlencode

import pytest
from onnx import TensorProto, helper
from playwright.sync_api import expect

from opmatrix.compiler.pipeline import check_model
from tests.site.own_matrix import KEY
from tests.site.visiting import (
    chain_model,
    choose,
    downloaded,
    expect_status,
    field,
    model_file,
    relu_model,
    shown_operators,
)


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.exhaustive)])
def browser_name(request):
    return request.param


def try_address(site, config, **query):
    return f"{site}try?{urlencode({'op': 'add', 'config': json.dumps(config)} | query)}"


def two(dtype, **more):
    return {name: {"dtype": dtype, "shape": [2], **more} for name in ("src0", "src1")}


FOUND = {
    "pooling": "pool2d", "CLPoolingLayer": "pool2d", "NEPoolingLayer": "pool2d", "multiply": "mul", "gemm": "Gemm",
    "sigmoid": "LOGISTIC", "convolution": "conv2d", "CONV_2D": "conv2d", "max pool": "MaxPool", "int16": "S16",
    "bf16": "BFLOAT16", "conv int16 on ethos": "conv2d", "webgpu": "onnxruntime-webgpu-1.27", "silu": "Swish",
}  # fmt: skip


def test_a_word_finds_what_it_means_and_enter_opens_the_best_match(page, site):
    page.goto(site)
    search = page.locator("#_search")
    shown_operators(page)
    for word, name in FOUND.items():
        search.fill(word)
        assert name in page.locator("#_found a").first.text_content().split(), word
    for word, op in (("sigmoid", "activation"), ("gemm", "matmul"), ("bf16", "add")):
        search.fill(word)
        assert op in shown_operators(page), word
    for word, path in (("conv", "operators/conv2d"), ("Softmax", "operators/softmax"), ("QSYMM16", "types#QSYMM16")):
        page.goto(f"{site}?q={word}")
        search.press("Enter")
        page.wait_for_url(site + path)
    expect(page.locator(":target")).to_contain_text("16-bit signed integer, from -32,768 to 32,767. It is quantized")


def test_a_targets_grid_says_its_conditions_and_tells_no_data_from_no(page, site):
    page.goto(f"{site}?target=acl-52.3&type=S32")
    assert "conv2d" not in shown_operators(page)
    assert page.locator("#_grid .conditional").count() < page.locator("#_grid .yes").count() / 2
    assert "activation must be none" in page.locator("#_grid tr:has(a:text-is('add')) .words").text_content()
    page.goto(f"{site}?target=acl-19.05&type=BFLOAT16")
    expect(page.locator("#_filters output")).to_contain_text(re.compile(r"\d with “no” and \d+ with “no data”"))
    looks = "(mark) => [getComputedStyle(mark).backgroundColor, getComputedStyle(mark).color]"
    no, unknown = (page.locator(f"#_grid .{kind}").first.evaluate(looks) for kind in ("no", "unknown"))
    assert no[0] != unknown[0] and no[1] != unknown[1]
    page.locator("#_search").fill("conv")
    page.locator("[name=type]").select_option("")
    page.locator("#_search").press("Enter")
    page.wait_for_url("**/operators/conv2d?target=acl-19.05")


@pytest.mark.parametrize("op", ["pool2d", "conv2d"])
def test_a_phone_shows_the_pages_own_target_and_its_contents(page, site, op):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(f"{site}operators/{op}?target=acl-52.3")
    page.locator(".contents a[href='#types']").click()
    marks = page.locator("#_rows tr", has_text="QSYMM16").first.locator("[role=img]:visible")
    assert marks.all_text_contents() == ["✕"]
    assert marks.evaluate("(mark) => mark.getBoundingClientRect().right") <= 375
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_result_outlasts_back_and_a_reload_and_can_be_shared_and_saved(page, site):
    page.goto(site)
    choose(page, chain_model())
    rows = page.locator(".report-targets tbody tr")
    expect(rows.filter(has_text="onnxruntime-1.32")).to_contain_text("100%")
    shared, said = page.url, rows.all_text_contents()
    rows.get_by_text("acl-19.05", exact=True).click()
    assert page.url == shared
    page.locator("header").get_by_text("Targets").click()
    page.wait_for_url("**/targets")
    for come_back in (lambda: page.evaluate("history.back()"), page.reload):
        come_back()
        expect(rows).to_have_text(said)
    page.goto("about:blank")
    page.goto(shared)
    expect(page.locator("#_progress")).to_contain_text("This report on chain.onnx comes from the address")
    assert b"<td>100%</td>" in downloaded(page, page.locator("#_save"))


def test_a_report_in_an_address_is_only_a_report(page, site):
    html = '<article class="report"><section data-target="a"><p id="_save">Kept<img src="/x"><a href="/types">.</a>'
    packed = zlib.compress(json.dumps({"name": "<i>", "shapes": "", "html": html + "<form><input></form>"}).encode())
    address = f"{site}check#report={base64.urlsafe_b64encode(packed).decode().rstrip('=')}"
    page.goto(address)
    expect(page.locator(".report section")).to_have_text("Kept.")
    assert page.locator(".report section").inner_html() == "<p>Kept<a>.</a></p>"
    page.goto(address[:-20])
    expect(page.locator(".card")).to_contain_text("cut short")


def test_a_shape_stays_with_its_model_and_is_asked_for_in_the_pages_words(page, site):
    page.goto(f"{site}check?on=default,onnxruntime-1.32")
    for shape in (None, ["N", 4]):
        choose(page, relu_model(f"open{bool(shape)}", shape))
        expect(page.locator("#_progress")).to_contain_text(f"Checked open{bool(shape)}")
        assert "--" not in page.locator(".card").text_content()
    page.locator("[name=shapes]").fill("x = 2, 4")
    page.keyboard.press("Enter")
    expect(page.locator("#_progress")).to_contain_text("with x = 2, 4")
    choose(page, relu_model("fixed", [3]))
    expect(page.locator("#_progress")).to_have_text("Checked fixed.onnx on default, onnxruntime-1.32.")
    expect(page.locator(".report-target h3 .is-yes")).to_have_count(2)
    page.evaluate("history.back()")
    expect(page.locator("#_progress")).to_contain_text("openTrue.onnx on default, onnxruntime-1.32, with x = 2, 4")


def test_two_targets_show_their_difference_and_nodes_count_from_0(page, site):
    page.goto(f"{site}check?on=default,onnxruntime-1.32")
    choose(page, chain_model())
    expect(page.locator(".report-differences tbody tr > *")).to_have_text(["Det", "0 of 1", "1 of 1"])
    expect(page.locator(".report-cause")).to_contain_text("(node 2")
    expect(page.locator(".report-cause li")).to_have_attribute("value", "2")


def test_a_model_is_fixed_and_the_new_file_is_downloaded(page, site, validator):
    page.goto(f"{site}check?target=onnxruntime")
    nodes = [helper.make_node("Min", ["a", "b"], ["c"]), helper.make_node("Erf", ["d"], ["e"])]
    shapes = [{name: ["N"] for name in names} for names in ("abd", "ce")]
    choose(page, model_file("least", nodes, *shapes, TensorProto.INT16))
    page.get_by_text("Fix it for onnxruntime-1.32").click()
    expect(page.locator(".fix h4")).to_have_text(["What changed", "What is left"])
    expect(page.locator(".fix .report-cause")).to_contain_text("Erf")
    assert "--" not in page.locator(".card").inner_text()
    fixed = downloaded(page, page.get_by_text("Download least.onnxruntime-1.32.onnx"))
    report = check_model(fixed, validator, "onnxruntime")
    assert {node.source_op: node.supported for node in report.nodes} == {"Cast": True, "Min": True, "Erf": False}


def test_a_fix_that_costs_something_waits_to_be_allowed(page, site):
    page.goto(f"{site}check?target=onnxruntime")
    choose(
        page, model_file("wide", [helper.make_node("Atan", ["x"], ["y"])], {"x": [2]}, {"y": [2]}, TensorProto.DOUBLE)
    )
    page.get_by_text("Fix it for").click()
    expect(page.locator(".fix h4")).to_have_text(["What needs allowing"])
    page.get_by_text("Allow these").click()
    expect(page.locator(".fix .status")).to_contain_text("takes all of it")


def test_a_cut_file_is_only_not_checked(page, site):
    page.goto(f"{site}check")
    choose(page, (whole := chain_model()) | {"buffer": whole["buffer"][:90]})
    expect(page.locator(".card")).to_contain_text("Not checked")
    assert "Checked" not in page.locator("main").text_content()
    assert page.faults.pop() == 400


def test_typed_data_goes_along_to_a_reload_and_to_another_target_with_every_digit(page, site):
    page.goto(try_address(site, {"inputs": two("S64", data=[1, 2**62 + 1])}))
    field(page, "inputs.src0.data").fill("9007199254740993, 4")
    page.reload()
    page.locator("#_run").click()
    expect(page.locator("#_result pre").first).to_have_text(f"{2**53 + 2} {2**62 + 5}")
    many = " ".join(["12345"] * 2000)
    field(page, "inputs.src1.data").fill(many)
    page.locator("[aria-label='acl-52.3']").click()
    expect_status(page, "on acl-52.3")
    expect(field(page, "inputs.src0.data")).to_have_value("9007199254740993, 4")
    expect(field(page, "inputs.src1.data")).to_have_value(many.replace(" ", ", "))


@pytest.mark.parametrize(
    ("stated", "said"),
    [
        ({"attrs": {"activation": "swish"}}, "swish"),
        ({"attrs": {"activaton": "relu"}}, "activaton"),
        ({"inputs": two("F32", scale=0.5)}, "scale"),
    ],
)
def test_nothing_in_an_address_is_dropped(page, site, stated, said):
    page.goto(try_address(site, {"inputs": two("F32")} | stated))
    expect_status(page, "Not ")
    expect(page.locator("#_verdict")).to_contain_text(said)
    if said != "swish":
        while page.locator("#_extras button").count():
            page.locator("#_extras button").first.click()
        expect_status(page, "Supported on default")


def test_a_suggestion_names_all_that_it_changes_and_is_undone(page, site):
    config = {"inputs": two("QASYMM16", scale=0.5, data=[7, 8]), "outputs": {"dst": {"scale": 0.5}}}
    page.goto(try_address(site, config, target="acl-52.3"))
    suggestion = page.locator(".suggestion", has_text="QASYMM8").first
    expect(suggestion).to_contain_text("src0.scale: 0.5 → 128")
    suggestion.click()
    expect_status(page, "Supported on acl-52.3")
    expect(field(page, "inputs.src0.data")).to_have_value("7, 8")
    page.locator("#_applied button").click()
    expect_status(page, "Not supported")
    expect(field(page, "inputs.src0.scale")).to_have_value("0.5")


def test_a_mistyped_address_gives_a_page_that_leads_on(page, site):
    for path, status, name in (("a/b/tagets", 404, "targets"), ("?target=acl-53", 400, "acl-52.3")):
        page.goto(site + path)
        expect(page.locator("main").get_by_text(name, exact=True)).to_be_visible()
        assert page.faults.pop() == status
    page.goto(f"{site}operators/Conv_2d")
    page.locator("main").get_by_text("CONV_2D", exact=True).click()
    expect(page.locator(".across")).to_contain_text("conv2d")
    assert page.faults.pop() == 404


def test_a_key_is_in_the_examples_moves_nothing_and_outlasts_a_failure(page, own_site):
    page.goto(f"{own_site}docs")
    route = page.locator(".route:has(> summary:has-text('List the loaded models'))").first
    route.locator("summary").first.click()
    command = route.locator("pre").first.text_content()
    answer = subprocess.run(["sh", "-c", command], env=os.environ | {"OPMATRIX_API_KEY": KEY}, capture_output=True)
    assert json.loads(answer.stdout)["models"] == []
    page.set_viewport_size({"width": 1300, "height": 400})
    route.locator("button.primary").click()
    place = page.evaluate("scrollY")
    page.wait_for_function("() => document.activeElement.name === 'key'")
    page.locator("#_key input").fill(KEY)
    page.locator("#_key button.primary").click()
    expect(route.locator(".status")).to_contain_text("Status 200")
    assert page.evaluate("scrollY") == place > 0
    assert page.faults.pop() == 401
    page.goto(f"{own_site}check")
    page.route("**/v1/models/check*", lambda asked: asked.abort(), times=1)
    choose(page, chain_model())
    page.get_by_text("Try again").click()
    expect(page.locator(".card")).to_contain_text("of 4 nodes")
