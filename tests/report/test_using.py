"""What a reader does with the report of a comparison. The first two tests run in Firefox too."""

from itertools import pairwise
from pathlib import Path

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

IN_BOTH = pytest.mark.parametrize("page", ["browser", "firefox"], indirect=True)


@pytest.fixture
def page(request, compared):
    browser = request.getfixturevalue(getattr(request, "param", "browser"))
    browser.path = Path(compared.study.location, "report.html")
    browser.open(browser.path)
    yield browser
    assert browser.complaints() == []


def is_on_screen(page, selector):
    return page.evaluate(selector, "Math.abs(node.getBoundingClientRect().top - 200) < 300")[0]


@IN_BOTH
def test_the_first_screen_has_the_answer_and_a_choice_survives_copying_reloading_and_back(page):
    page.says("overview", "")
    assert page.evaluate(".headlines dt", "node.firstChild.data") == ["late against dmso", "early against dmso"]
    assert page.texts(".headlines .down a") == ["TF2"]
    assert max(page.evaluate("#view-overview svg", "node.getBoundingClientRect().top")) < 400
    bars = dict(
        page.evaluate("#view-overview .mark-rect path", "[node.__data__.datum.regulator, node.__data__.datum.score]")
    )
    assert bars["TF2"] < 0 < bars["TF1"]

    page.click(".headlines dd:last-of-type a")
    page.says("regulator", "TF1 is up in early against dmso")
    page.wait(lambda: is_on_screen(page, "#view-regulator"))
    copied = "#" + page.driver.current_url.partition("#")[2]
    page.type("#view-regulator .controls input", "tf2" + Keys.ENTER)
    page.says("regulator", "TF2 does not differ significantly in early")
    page.driver.refresh()
    page.says("regulator", "TF2 does not differ significantly in early")
    page.driver.back()
    page.says("regulator", "TF1 is up in early")
    page.driver.back()
    page.wait(lambda: is_on_screen(page, "h1"))
    page.open(page.path, place=copied)
    page.says("regulator", "TF1 is up in early")
    page.wait(lambda: is_on_screen(page, "#view-regulator"))


@IN_BOTH
def test_a_search_covers_every_condition_and_says_what_it_leaves_out(page, compared):
    page.show("genes")
    page.type("#view-genes input", "g1")
    assert page.texts("#view-genes td:nth-child(-n+3)")[:3] == ["G1", "TF2", "late"]
    assert set(page.texts("#view-genes td:first-child")) == {"G1"}
    loosely = compared.edges.target.str.contains("G1").sum()
    assert page.texts("#view-genes .scope")[0].startswith(
        f"{loosely - (compared.edges.target == 'G1').sum()} more rows"
    )
    page.click("#view-genes .scope button")
    assert page.texts("#view-genes .count")[0].endswith(f"of {loosely}")

    page.show("ranking")
    page.type("#view-ranking .tools input", "yes down")
    assert page.texts("#view-ranking td button") == ["TF2"]
    page.type("#view-ranking .tools input", page.texts("#view-ranking td:nth-child(5)")[0])
    assert "TF2" in page.texts("#view-ranking td button")
    page.type("#view-ranking .tools input", "TF30")
    assert "for another condition" in page.texts("#view-ranking .scope")[0]

    page.show("enriched")
    last = compared.enrichment.query("module == 'TF2'").genes.iloc[0].rpartition(";")[2]
    page.type("#view-enriched .tools input", last)
    assert page.texts("#view-enriched td:last-child") == [f"…;{last}"]


def test_a_comparison_chooses_its_table_and_its_points_open_its_condition(page, compared):
    page.show("differences")
    called = compared.differences.query("condition == 'late' and reference == 'dmso' and q_value < 0.05").regulator
    boxes = page.evaluate(
        "[data-name=differences] .mark-text.role-mark text", "[node.textContent, node.getBoundingClientRect().toJSON()]"
    )
    assert sorted(name for name, _ in boxes) == sorted(called)
    heights = sorted(box["top"] for name, box in boxes if name != "TF2")
    assert min(after - before for before, after in pairwise(heights)) > 11

    Select(page.find("#view-differences select")).select_by_visible_text("early against dmso")
    page.wait(lambda: page.texts("#view-differences[aria-busy=false] .chart .mark-text.role-mark text")[:1] == ["TF1"])
    assert page.texts(".table[data-name=differences] .count") == ["1\N{EN DASH}10 of 30"]
    page.click_mark("[data-name=differences]", regulator="TF1")
    page.says("regulator", "TF1 is up in early")

    page.show("activities")
    page.click_mark("[data-name=activities]", regulator="TF2", sample="S0")
    page.says("regulator", "TF2 is down in late")
    page.click_mark("[data-name=regulator_network]", target="G1")
    page.wait(lambda: set(page.texts("#view-genes td:first-child")) == {"G1"})


def test_only_what_opens_something_looks_clickable_and_the_top_can_be_chosen(page):
    page.show("targets")
    marks = page.evaluate(
        "#view-targets svg path, #view-targets svg text", "[getComputedStyle(node).cursor, node.dataset.opens]"
    )
    assert {(cursor == "pointer", opens) for cursor, opens in marks} == {
        (True, "regulator"),
        (True, "genes"),
        (False, None),
    }
    page.click_mark("[data-name=modules]", name="TF2")
    page.says("regulator", "TF2 is down in late")

    page.show("overview")
    page.type("[data-name=regulators] figcaption input", "3" + Keys.ENTER)
    page.wait(lambda: len(page.texts("#view-overview .mark-rect path")) == 3)
    page.driver.refresh()
    page.wait(lambda: len(page.texts("#view-overview .mark-rect path")) == 3)
