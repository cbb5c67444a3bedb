"""Every report of the demo as its reader gets it: on A4, on a phone and in Excel, in both languages."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import get_args

import openpyxl
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from grouptech.examples import Study
from grouptech.report import Bars, Decision, KeyFigure, Result

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on the PATH")

QUICK = {("cells", "en"), ("modules", "en"), ("recipes", "zh")}
A4_INSIDE_MARGINS = {"width": 703, "height": 1031}
JARGON = re.compile(
    r"one more copy|shuffled|hazard|held-out|itemset|modularity|jaccard|\bbus(?:es)?\b|\blift\b", re.I
)
# Names of programs, file endings, flags, units and keys are the same in Chinese.
NOT_ENGLISH = re.compile(
    r"[\w-]*\.(xlsx|csv|docx|html|db)|--[a-z-]+|grouptech|Excel|Word|ERP|utf-8|\b[0-9a-f]{8}(-[0-9a-f]{4})*\b|\b(km|ID)\b",
    re.A,
)
FAULTS = """() => {
  const shown = (selector, within = document) => [...within.querySelectorAll(selector)].filter((e) => e.checkVisibility());
  const faults = shown("table, td, th, img, dd, .decision")
    .filter((e) => e.getBoundingClientRect().right > innerWidth + 1 || e.scrollWidth > e.clientWidth + 1
                   || e.scrollHeight > e.clientHeight + 3)
    .map((e) => "cut: " + e.textContent.slice(0, 60));
  if (document.querySelector(".decision").offsetHeight > innerHeight) faults.push("the decision takes two pages");
  for (const cell of shown("td").filter((e) => /^[!-~]{1,16}$/.test(e.textContent))) {
    const text = new Range();
    text.selectNodeContents(cell);
    if (text.getClientRects().length > 1) faults.push("broken word: " + cell.textContent);
  }
  for (const table of shown("section.table")) {
    if (shown("tr", table).length < table.querySelectorAll("tr").length && !shown(".paper", table).length)
      faults.push("shortened in silence: " + table.querySelector("h2").textContent);
  }
  for (const figure of shown("figure")) {
    if (!shown("img", figure)[0]?.naturalWidth) faults.push("no picture: " + figure.querySelector("h2").textContent);
  }
  return faults;
}"""
OUR_WORDS = """() => [
  document.title,
  document.body.innerText,
  ...[...document.querySelectorAll(".chart text")].map((e) => e.textContent),
  ...["title", "aria-label", "data-title", "placeholder"].flatMap(
    (name) => [...document.querySelectorAll(`[${name}]`)].map((e) => e.getAttribute(name))),
]"""


def words(texts):
    text = NOT_ENGLISH.sub(" ", " ".join(text for text in texts if isinstance(text, str)))
    return set(re.findall(r"[A-Za-z]{2,}(?![A-Za-z]*…)", text))


def cells(book):
    return [value for sheet in book for row in sheet.values for value in row if str(value)[:1] != "="]


def as_read(reports):
    # A thread of its own, since the workbench's tests may have a browser open in this one.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(list, in_browser(reports)).result()


def in_browser(reports):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for report in reports:
            page.emulate_media(media="screen")
            page.set_viewport_size({"width": 390, "height": 800})
            page.goto(report.as_uri())
            # The floor document is a form of its own, with no decision to make.
            is_form = report.stem == "reuse-document"
            page.wait_for_selector("body" if is_form else "body[data-drawn]", timeout=120_000)
            seen = {"text": page.evaluate(OUR_WORDS), "faults": []}
            if page.evaluate("document.documentElement.scrollWidth") > 390:
                seen["faults"].append("wider than a phone")
            if page.locator("img.paper:visible").count():
                seen["faults"].append("a picture is shrunk to a phone's width")
            page.emulate_media(media="print")
            seen["pages"] = len(
                re.findall(rb"/Type /Page\b", page.pdf(format="A4", prefer_css_page_size=True))
            )
            seen["printed"] = page.inner_text("body")
            if not is_form:
                page.set_viewport_size(A4_INSIDE_MARGINS)
                seen["faults"] += page.evaluate(FAULTS)
                parts = (".reason", ".figures dt", "figure", "li")
                seen["decision"] = [page.locator(f".decision {part}").count() for part in parts]
            yield seen


@pytest.mark.parametrize(
    ("study", "language"),
    [
        pytest.param(*demo, marks=() if demo in QUICK else pytest.mark.slow)
        for demo in product(get_args(Study), ["en", "zh"])
    ],
)
def test_a_demo_report_can_go_to_a_manager(study, language, demo, tmp_path):
    demo(study, language)
    reports = sorted(tmp_path.glob("*.html"))
    assert reports
    inputs = [path for path in tmp_path.glob("*.xlsx") if path.with_suffix(".html") not in reports]
    theirs = words(text for path in inputs for text in cells(openpyxl.load_workbook(path)))
    faults = {}
    for report, seen in zip(reports, as_read(reports), strict=True):
        found = seen["faults"] + JARGON.findall(seen["printed"])
        if not 1 <= seen["pages"] <= 8:
            found.append(f"{seen['pages']} pages")
        reasons, figures, pictures, trust = seen.get("decision", (1, 3, 1, 1))
        if not (reasons == pictures == 1 and figures in (3, 4) and trust):
            found.append(f"decision page: {seen['decision']}")
        if language == "zh":
            book = openpyxl.load_workbook(report.with_suffix(".xlsx"))
            found += sorted(words([*seen["text"], *book.sheetnames, *cells(book)]) - theirs)
        if found:
            faults[report.stem] = found
    assert not faults, json.dumps(faults, ensure_ascii=False)


@pytest.mark.slow
@pytest.mark.parametrize("word", ["Horizontal machining centre ", "卧式加工中心", "WORKCENTRE_0001_"])
def test_far_more_than_a_demo_has_still_fits(word, tmp_path):
    table = pl.DataFrame({f"{word}{n}": [word * (1 + 4 * n % 11), word] * 15 for n in range(15)})
    chart = Bars(title="Load", caption=word * 5, names=[word] * 60, series={"load": range(60)})
    decision = Decision(word * 4, [KeyFigure(word, "1,234,567", word)] * 4, [word * 6] * 5)
    tables = {f"table{n}": table for n in range(8)}
    result = Result(
        "test", "Test", word * 20, tables=tables, charts=[chart] * 2, notes=[word * 5] * 10, decision=decision
    )
    result.save(tmp_path / "report.html")
    [seen] = as_read([tmp_path / "report.html"])
    assert seen["faults"] == [] and seen["pages"] <= 8
