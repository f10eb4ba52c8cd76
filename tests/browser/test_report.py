"""A study's report on a laptop, on a phone and on paper."""

import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest

from helpers import run_study, simulate

pytestmark = pytest.mark.browser

CLASSES = [
    "Asthma (physician diagnosed)",
    "Chronic obstructive pulmonary disease",
    "Community-acquired pneumonia",
    "Heart failure",
    "Normal",
]
#: The numbers and pictures that are cut off by the screen, or broken over two lines.
CUT = """() => [...document.querySelectorAll('.number, img, td, audio')].filter(node =>
    node.getBoundingClientRect().right > innerWidth + 1 ||
    (node.matches('span') && node.getClientRects().length > 1)).map(node => node.outerHTML)"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """Five long class names, 300 skipped files, and file names that need escaping."""
    folder = tmp_path_factory.mktemp("report")
    table = simulate(subjects=50, recordings=1, labels=CLASSES, seconds=1.5, sr=8000)
    table["path"] = [str(shutil.copy(p, folder / f"é #{k}%.wav")) for k, p in enumerate(table.path)]
    empty = table.iloc[[0] * 300].assign(path=[str(folder / f"empty-{k}.wav") for k in range(300)])
    for path in empty.path:
        Path(path).touch()
    pd.concat([table, empty]).to_csv(folder / "clinic.csv", index=False)
    return run_study(folder / "clinic.csv", folder / "study").folder / "report.html"


@pytest.fixture
def page(browser, report):
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        page = context.new_page()
        page.goto(report.as_uri())
        yield page


def test_the_first_screen_of_a_laptop_tells_the_whole_story(page):
    box = page.locator("#verdict").bounding_box()
    assert box["y"] + box["height"] <= 768
    text = page.inner_text("header") + page.inner_text("#verdict")
    for words in ("clinic.csv", "how often the model ranks", "never hears", "Empty file: 300"):
        assert words in text


@pytest.mark.parametrize("width", [1366, 390])
def test_nothing_is_cut_off_or_too_small(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CUT) == []
    cells = page.locator("#confusion td").all()
    assert len(cells) == 25 and min(cell.bounding_box()["width"] for cell in cells) >= 30
    for picture in page.locator("img[src^='data:image/svg']").all():
        assert picture.bounding_box()["width"] >= 340  # so that its text is 11 px or more


def test_the_players_play_and_the_links_lead_to_files(page, report):
    players = page.locator("audio").all()
    assert len(players) == 6
    for player in players:
        assert player.evaluate(
            """audio => new Promise(done => {
                audio.onloadedmetadata = () => done(audio.duration);
                audio.onerror = () => done(0);
                audio.preload = 'metadata';
                audio.load();
            })"""
        ) == pytest.approx(1.5, abs=0.01)
    links = [link.get_attribute("href") for link in page.locator("a[href$='.csv']").all()]
    assert [(report.parent / name).is_file() for name in links] == [True, True]


def test_each_figure_can_be_saved_and_the_roc_legend_is_clear_of_the_curves(page, tmp_path):
    links = page.locator("a.save").all()
    assert len(links) == page.locator("img[src^='data:image/svg']").count() == 5
    for link in links:
        with page.expect_download() as saving:
            link.click()
        saving.value.save_as(file := tmp_path / saving.value.suggested_filename)
        assert ElementTree.parse(file).getroot().tag.endswith("svg")
    page.goto((tmp_path / "roc.svg").as_uri())
    axes, legend = (page.locator(name).bounding_box() for name in ("#axes_1", "#legend_1"))
    assert legend["y"] >= axes["y"] + axes["height"] and axes["height"] > 200


def test_on_paper_it_is_a_few_pages(page):
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, within its margins
    assert page.evaluate(CUT) == [] and not page.locator("audio").first.is_visible()
    assert 2 <= len(re.findall(rb"/Type /Page\b(?!s)", page.pdf(format="A4"))) <= 6
