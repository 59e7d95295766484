import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from opmatrix.cli.main import main
from tests.sampling import marked
from tests.site.own_matrix import KEY, MARKUP, TEXT
from tests.site.visiting import chain_model, choose, expect_status, field, shown_operators


def test_search_and_filters_narrow_the_grid_and_live_in_the_address(page, site):
    page.goto(site)
    page.get_by_role("searchbox").fill("conv2d")
    assert shown_operators(page)[:3] == ["conv2d", "depthwise_conv2d", "transpose_conv2d"]
    page.get_by_role("combobox", name="Data type").select_option("QSYMM16")
    page.get_by_role("link", name="acl-19.05").click()
    expect(page.get_by_text("No operator matches.")).to_be_visible()
    page.get_by_role("combobox", name="Support").select_option("no data")
    page.reload()
    assert shown_operators(page)[:2] == ["depthwise_conv2d", "transpose_conv2d"]


def test_the_keyboard_reaches_an_operator_and_its_rows(page, site):
    page.goto(site)
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to the content")).to_be_in_viewport()
    page.keyboard.type("/cast\n")
    page.wait_for_url("**/operators/cast")
    page.keyboard.type("/f16 qasymm8")
    assert [row.split()[:2] for row in page.locator("#_rows tbody tr:visible").all_inner_texts()] == [
        ["F16", "QASYMM8"],
        ["QASYMM8", "F16"],
    ]


def test_the_export_works_from_a_folder(page, tmp_path):
    (tmp_path / "own.yaml").write_text(TEXT)
    assert main(["docs", str(tmp_path / "any folder"), "--matrix", str(tmp_path / "own.yaml")]) == 0
    page.goto((tmp_path / "any folder/types.html").as_uri())
    page.get_by_label("Find an operator").fill("Gate")
    page.keyboard.press("Enter")
    page.wait_for_url("**/operators/gate.html")
    page.get_by_role("link", name="Operators", exact=True).click()
    page.get_by_role("searchbox").fill("rop")
    page.get_by_role("link", name="npu-2").click()
    expect(page.get_by_text("1 of 2 shown")).to_be_visible()
    page.get_by_role("link", name="rope", exact=True).first.click()
    expect(page.get_by_text("Data types supported: All")).to_have_count(1)
    page.get_by_role("link", name="Compare", exact=True).click()
    page.get_by_role("navigation", name="To", exact=True).get_by_role("link", name="npu-1").click()
    expect(page.get_by_role("link", name="row lost")).to_be_visible()


def test_try_it_marks_the_fault_applies_a_suggestion_and_runs(page, site):
    page.goto(f"{site}try?op=add")
    expect_status(page, "Supported on default")
    field(page, "inputs.src1.shape").fill("3, x")
    expect_status(page, "Not a config yet")
    expect(page.locator("[aria-invalid=true]")).to_have_attribute("data-field", "inputs.src1.shape")
    field(page, "inputs.src1.shape").fill("3")
    field(page, "inputs.src1.data").fill("10 20 30")
    field(page, "inputs.src1.dtype").select_option("U8")
    expect_status(page, "Not supported on default")
    expect(page.locator("[aria-invalid=true]")).to_have_attribute("data-field", "inputs.src1.dtype")
    expect(page.get_by_role("button", name="Run")).to_be_disabled()
    page.get_by_role("button", name="Use F32 for src1.").press("Enter")
    expect_status(page, "Supported on default")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#_result pre").first).to_have_text("11 22 33 14 25 36")


def test_a_config_goes_along_to_another_target(page, site):
    page.goto(f"{site}try?op=add")
    field(page, "attrs.activation").select_option("relu")
    page.wait_for_url(re.compile("relu"))
    page.get_by_role("link", name="acl-19.05").click()
    expect_status(page, "Not supported on acl-19.05")
    expect(field(page, "attrs.activation")).to_have_attribute("aria-invalid", "true")
    page.get_by_role("link", name="no-activation").click()
    expect(page.locator(":target")).to_contain_text("activation must be none")


KINDS = ["conv2d", "concatenate", "split", "pad", "matmul", "gather", "quantize", "batch_to_space"]


@pytest.mark.parametrize("op", [pytest.param(op, marks=marked(op in ("conv2d", "split"))) for op in KINDS])
def test_the_form_of_each_kind_of_operator_starts_with_a_config_that_runs(page, site, op):
    page.goto(f"{site}try?op={op}")
    page.get_by_role("button", name="Run").click()
    expect(page.get_by_role("heading", name="Result")).to_be_visible()


def test_a_list_of_tensors_grows_and_a_large_run_is_declined(page, site):
    page.goto(f"{site}try?op=concatenate")
    page.get_by_role("button", name="Add a tensor to src").click()
    field(page, "inputs.src[2].shape").fill("2x5000")
    expect(page.locator("#_verdict")).to_contain_text("dst F32 [2, 5003]")
    page.get_by_role("button", name="Run").click()
    expect(page.locator("#_result")).to_contain_text("src[2] has 10000 values")


def test_a_model_is_shown_by_cause_with_its_names_as_text(page, site):
    page.goto(f"{site}check")
    for name in ("default", "acl-19.05"):
        page.get_by_role("checkbox", name=name).check()
    choose(page, chain_model())
    expect(page.get_by_role("status")).to_have_text("Checked chain.onnx on default, acl-19.05.")
    ours, old = page.locator(".report-target").all()
    expect(ours).to_contain_text("It takes 3 of 4 nodes")
    assert [bar.get_attribute("class") for bar in ours.locator("rect").all()] == ["is-yes", "is-no", "is-yes"]
    expect(old.get_by_role("heading")).to_contain_text("no data on")
    ours.get_by_text("Show 1 node").click()
    expect(ours.get_by_role("listitem")).to_have_text(MARKUP)


def test_a_dropped_file_that_is_no_model_gets_the_servers_reason(page, site):
    page.goto(f"{site}check")
    dropped = page.evaluate_handle(
        "() => { const d = new DataTransfer(); d.items.add(new File(['text'], 'a.txt')); return d; }"
    )
    page.dispatch_event("h1", "drop", {"dataTransfer": dropped})
    expect(page.locator(".card")).to_contain_text(re.compile("Not checked.*onnx", re.IGNORECASE))
    assert page.faults.pop() == 400


def test_a_key_is_asked_for_until_it_is_right(page, own_site):
    page.goto(f"{own_site}check")
    choose(page, chain_model())
    for key, note in (("wrong", ""), (KEY, "That key was refused.")):
        expect(page.get_by_label("API key")).to_be_focused()
        expect(page.locator("#_key [role=alert]")).to_have_text(note)
        page.keyboard.type(f"{key}\n")
    expect(page.locator(".card")).to_contain_text("of 4 nodes")
    assert [page.faults.pop() for _ in range(2)] == [401, 401]


def test_a_librarys_own_operator_is_tried_and_its_summary_is_text(page, own_site):
    page.goto(f"{own_site}try?op=rope&target=npu-2")
    expect(page.locator(".lead")).to_contain_text(MARKUP)
    field(page, "inputs.src.shape").fill("4")
    for name in ("inputs.src.dtype", "outputs.dst.dtype"):
        field(page, name).select_option("FP8")
    expect(page.locator("#_verdict")).to_contain_text(MARKUP)
    page.get_by_role("checkbox", name="fp8").uncheck()
    expect_status(page, "Not supported on npu-2")
    expect(page.get_by_role("button", name="Run")).to_have_count(0)


def test_every_example_on_the_api_page_succeeds(page, site):
    page.goto(f"{site}docs")
    page.evaluate("document.querySelectorAll('details.route, details.example').forEach((each) => (each.open = true))")
    forms = page.locator("form.send").all()
    assert len(forms) > 15
    for form in forms:
        form.get_by_role("button", name="Send").press("Enter")
        expect(form.locator(".status")).to_contain_text("Status 200")


PATHS = [
    "?q=conv",
    "operators/mul",
    "compare?from=acl-19.05&to=acl-21.02",
    "try?op=conv2d",
    "check",
    "docs",
]
SCREENS = [("light", 1300), ("dark", 375)]
SAMPLED = [("operators/mul", SCREENS[0]), ("try?op=conv2d", SCREENS[1])]


@pytest.mark.parametrize(
    ("path", "scheme", "width"),
    [pytest.param(path, *screen, marks=marked((path, screen) in SAMPLED)) for path in PATHS for screen in SCREENS],
)
def test_a_page_fits_the_screen_and_axe_finds_no_serious_fault(page, site, path, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(site + path)
    if path.startswith("try"):
        field(page, "attrs.groups").fill("2")
        expect_status(page, "Not supported")
    elif path == "check":
        choose(page, chain_model())
        expect(page.locator(".card")).to_be_visible()
    elif path == "docs":
        page.locator("summary").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    violations = Axe().run(page).response["violations"]
    assert [
        (each["id"], each["nodes"][0]["html"]) for each in violations if each["impact"] in ("serious", "critical")
    ] == []
