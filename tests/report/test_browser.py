from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from tests.report.large import publish_large


@pytest.fixture
def page(browser, study):
    path = Path(study.study.location, "report.html")
    browser.open(path)
    yield browser
    assert browser.complaints() == []
    assert [url for url in browser.requests() if not url.startswith(("data:", "blob:"))] == [path.as_uri()]


def test_every_figure_is_drawn_offline_and_names_stay_text(page, study, awkward):
    page.show_all()
    drawn = page.evaluate(".chart:not([hidden]):has(svg .role-mark *)", "node.dataset.name")
    page.find("#view-regulator select[name=regulator]").send_keys("HUB1")
    page.says("regulator", "HUB1")
    drawn += page.evaluate(".chart:not([hidden]):has(svg .role-mark *)", "node.dataset.name")
    assert set(drawn) == set(study.figures)
    assert page.evaluate("main img, main script, td b, svg b", "node.tagName") == []
    assert awkward["regulator"] in page.find(".findings").text
    for selector in ("#view-overview svg text", "#view-ranking td", "#view-regulator option"):
        assert {awkward["regulator"], awkward["other"]} & set(page.evaluate(selector, "node.textContent"))
    assert awkward["condition"] in page.texts("#view-activities svg text")


def test_tables_are_searched_and_sorted_and_lead_to_a_regulator(page, study, awkward):
    page.show("ranking")
    condition = awkward["condition"]
    Select(page.find("#view-ranking select")).select_by_visible_text(condition)
    page.wait(lambda: page.evaluate("#view-ranking[aria-busy=false] select", "node.value") == [condition])
    table, regulators = "#view-ranking .table", study.regulators.query("condition == @condition")
    page.click(f"{table} th button[aria-label='Sort by score']")
    assert page.texts(f"{table} td button") == list(regulators.nsmallest(10, "score").regulator)

    page.find(f"{table} input").send_keys("ONERROR")
    assert set(page.texts(f"{table} td button")) == {awkward["regulator"]}
    page.find(f"{table} input").send_keys(" nothing")
    assert page.texts(f"{table} .count") == ["No row matches"]
    page.find(f"{table} input").send_keys(Keys.CONTROL, "a", Keys.NULL, "a'b")
    assert page.texts(f"{table} td button") == [awkward["other"]]
    page.type(f"{table} input", "onerror")
    page.click(f"{table} td button")
    page.wait(lambda: page.find("#view-regulator .summary").text.startswith(awkward["regulator"]))
    page.show("regulator")
    own = study.edges.set_index(["source", "condition"]).sort_index().loc[awkward["regulator"], condition]
    shown = page.texts("[data-name=regulator_edges] tbody td:first-child")
    assert len(shown) == 10
    assert own.set_index("target").probability[shown].min() == own.probability.nlargest(10).min()


def test_the_time_control_shows_each_times_signed_edges(page, study):
    edges, seen = study.network_edges, set()
    page.show("layers")
    for key, time in ((Keys.END, edges.time.max()), (Keys.HOME, 0), (Keys.RIGHT, 30)):
        page.find("#view-layers input[type=range]").send_keys(key)
        page.wait(lambda time=time: page.find("#view-layers output").text == f"{time:g} min")
        page.show("layers")
        now = edges[edges.time == time].set_index(["source", "target"]).weight
        assert f"{len(now):,} probable edge" in page.find("#view-layers .summary").text
        lines = page.evaluate(
            "#view-layers .mark-rule.role-mark line",
            "[node.__data__.datum.source, node.__data__.datum.target, node.getAttribute('stroke-dasharray')]",
        )
        assert all((dashes == "4,3") == (now[source, target] < 0) for source, target, dashes in lines)
        seen.add(len(lines))
    assert len(seen) > 1


def test_a_narrow_page_does_not_overflow(browser, study):
    browser.open(Path(study.study.location, "report.html"), width=390)
    for view in ("ranking", "regulator", "layers", "signature"):
        browser.show(view)
    assert browser.evaluate("html", "node.scrollWidth <= node.clientWidth") == [True]
    assert max(browser.evaluate(".fitted svg", "node.width.baseVal.value")) <= 390
    assert browser.complaints() == []


@pytest.mark.slow
def test_800_regulators_fit_in_15_megabytes_and_a_small_document(browser, tmp_path):
    results = publish_large(tmp_path / "study")
    results.save_report(path := tmp_path / "large.html")
    assert path.stat().st_size < 15e6
    browser.open(path)
    browser.show("ranking")
    browser.find("#view-ranking .table input").send_keys("TF799")
    browser.click("#view-ranking td button")
    browser.wait(lambda: browser.find("#view-regulator .summary").text.startswith("TF799 "))
    assert len(browser.texts("#view-regulator select[name=regulator] option")) == 800
    assert len(browser.texts("tr")) < 100
    assert browser.complaints() == []


def test_a_figure_is_saved_from_the_page(page, tmp_path):
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.show("hub")
    for ending, start in (("svg", b"<svg"), ("png", b"\x89PNG")):
        page.click(f"[data-name=hub_logo] [title='Save as {ending.upper()}']")
        page.wait((saved := tmp_path / f"hub_logo-ROOT.{ending}").exists)
        assert saved.read_bytes().startswith(start)
    assert ">ROOT</text>" in (tmp_path / "hub_logo-ROOT.svg").read_text()
