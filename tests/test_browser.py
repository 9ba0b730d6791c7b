"""The book that `make html` built, in headless Chromium. With CI_REQUIRES_BROWSER set, nothing here is skipped."""

import math
import os
import random
import re
import shlex
from pathlib import Path

import pytest

import fftatlas as fa
from browser import ASK, CHROMIUM, SETTLE, SITE, launch, serve
from fftatlas.lengths import next_smooth
from fftatlas.measure.shapes import batched, log_uniform
from fftatlas.parsing import parse_bytes
from fftatlas.records.catalog import match_targets

PAGES = sorted(path.stem for path in (Path(__file__).parents[1] / "book").glob("*.md"))
LONGEST = {1: 8192, 2: 4096, 3: 1024}
SECONDS = {"µs": 1e-6, "ms": 1e-3, "s": 1}

# Each layer of text is a column. The first holds the titles.
ROWS = """(picker) => {
    const [, ...columns] = [...picker.querySelectorAll(".mark-text")].map((layer) => [...layer.children]);
    return columns[0].map((_, row) => columns.map((column) => column[row].textContent));
}"""


@pytest.fixture(scope="module")
def session():
    missing = "no Chromium on PATH" if not CHROMIUM else "" if SITE.is_dir() else "no built book; run `make html`"
    if missing:
        (pytest.fail if os.environ.get("CI_REQUIRES_BROWSER") else pytest.skip)(missing)
    with serve(SITE) as address, launch() as chromium:
        yield chromium.new_context(viewport={"width": 1280, "height": 720}), address


@pytest.fixture
def visit(session):
    """Opens a page. The test fails if that logs an error, or asks for anything from outside the book."""
    context, address = session
    page, faults = context.new_page(), []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(re.compile(f"^(?!{re.escape(address)}|file:)"), refuse)
    page.on("console", lambda message: message.type == "error" and faults.append(f"{message.text} {message.location}"))
    page.on("pageerror", lambda error: faults.append(str(error)))

    def open_page(name, root=address):
        page.goto(f"{root}{name}.html")
        return page

    yield open_page
    page.close()
    assert not faults


@pytest.fixture
def picker(visit):
    found = visit("index").locator(".guide-picker")
    found.evaluate(SETTLE)
    return found


@pytest.mark.parametrize("name", [*PAGES, "search"])
def test_a_page_draws_every_chart_and_fits_a_phone(visit, name):
    page = visit(name)
    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('[data-choice]:has(.guide-chart)').forEach((each) => each.hidden = false)")
    for chart in page.locator(".guide-chart").all():
        chart.locator(".role-mark > *").first.wait_for(state="attached")
    page.wait_for_function("document.documentElement.scrollWidth <= innerWidth")


def test_the_front_page_answers_on_one_screen_with_no_server(visit):
    page = visit("index", root=f"{SITE.as_uri()}/")
    page.locator(".guide-picker").evaluate(SETTLE)
    assert page.locator(".guide-verdict").inner_text() == "Take 729; next_fast_len would take 720."
    box = page.locator(".guide-answer").bounding_box()
    assert box["y"] + box["height"] <= page.viewport_size["height"]


def check_row(row, cost):
    _, _, time, time_basis, work, work_basis = row
    if time_basis:
        number, unit = time.split()
        assert float(number) * SECONDS[unit] == pytest.approx(cost.seconds, rel=0.03)
        assert time_basis in ("modelled", cost.time_basis)
    else:
        assert time == "ask" or (time, cost.seconds) == ("unknown", None)
    if work == "free":
        assert cost.is_free
    elif work_basis:
        assert 0.995 * cost.work_bytes <= parse_bytes(work) <= 1.03 * cost.work_bytes  # It is shown to two decimals.
    else:
        assert work == "ask"
    assert work_basis in ("", "modelled", "bound", cost.work_basis)
    assert work_basis != "modelled" or cost.work_basis != "bound"


def check_question(picker, on, draw):
    """Returns the work areas shown."""
    precision, kind, rank = map(draw.choice, (("single", "double"), ("c2c", "r2c", "c2r"), (1, 2, 3)))
    side = log_uniform(draw, 32, LONGEST[rank])
    large = 2 * next_smooth(math.ceil(2**27 / side**rank))
    batch = draw.choice((1, large, log_uniform(draw, 2, max(2, 2**32 // side**rank))))
    picker.evaluate(ASK, {"precision": precision, "kind": kind, "rank": rank, "side": side, "batch": batch})
    rows = picker.evaluate(ROWS)
    for row in rows:
        check_row(row, fa.cost(batched(kind, precision, (int(row[0]),) * rank, batch), on))
    assert [int(row[0]) for row in rows if row[1] == "next_fast_len"] == [next_smooth(side)]
    if batch == 1:
        start = batched(kind, precision, (next_smooth(side, 13),) * rank, 1)
        best = [cost.transform.shape[-1] for cost in fa.advise(start, on, equal=start.axes)[:3]]
        assert [int(row[0]) for row in rows[: len(best)]] == best
    return [row[4] for row in rows]


def test_the_picker_gives_the_package_answers(picker):
    labels = picker.locator("[name=card] option").all_inner_texts()
    names = [match_targets(label)[0].name for label in labels]
    assert sorted(names) == sorted(target.name for target in fa.targets())
    draw, areas = random.Random(0), []
    for label, name in zip(labels, names, strict=True):
        picker.locator("[name=card]").select_option(label=label)
        for _ in range(max(6, 60 // len(names))):
            areas += check_question(picker, name, draw)
    assert areas.count("ask") < len(areas) / 4


def test_the_picker_shows_the_command_where_scaling_stops(picker, command):
    picker.locator("[name=side]").fill("800")
    picker.locator("[name=batch]").fill("4096")
    picker.locator("[name=kind]").select_option("r2c")
    picker.evaluate(SETTLE)
    assert {(row[2], row[4]) for row in picker.evaluate(ROWS)} == {("ask", "ask")}
    assert "2^31" in picker.inner_text()
    _, verb, *arguments = shlex.split(picker.locator("pre").inner_text())
    assert command(verb, *arguments).out.startswith("r2c of 4096x800x800 float64 over axes 1,2")


def test_the_picker_explains_a_side_that_it_lacks(picker):
    for side, said in {"": "Type", "-3": "Type", "7.5": "Type", "1e30": "Type", "5000": "32 to 4096"}.items():
        picker.evaluate(ASK, {"side": side})
        assert said in picker.locator(".guide-verdict").inner_text()
        assert picker.evaluate(ROWS) == []


def test_a_tile_of_the_map_asks_for_its_side(picker):
    picker.locator("button[value='900']").click()
    picker.evaluate(SETTLE)
    assert picker.locator(".guide-verdict").inner_text() == "Take 900; next_fast_len agrees."


def test_buttons_change_the_map(visit):
    page = visit("sizes")
    tile = page.locator(".guide-map:visible .guide-tile[title]").filter(has_text=re.compile("^768"))
    assert "area" in tile.get_attribute("class").split()
    page.get_by_role("button", name="single").first.click()
    assert "area" not in tile.get_attribute("class").split()


def test_a_menu_changes_the_panel(visit):
    page = visit("reference")
    page.get_by_role("combobox", name="Command").select_option("fit")
    assert page.locator("[data-choice]:visible").first.inner_text().startswith("fftatlas fit --help")
