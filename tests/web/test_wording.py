"""No page asks its user to type a flag or a command, and the Chinese ones hold no English of ours."""

import re
from html.parser import HTMLParser

import polars as pl
import pytest

from grouptech.core.catalogue import COMMANDS
from grouptech.core.messages import LANGUAGE, SPELLING, _, using
from grouptech.report.role_titles import role_title
from grouptech.web.fields import offered_fields, route_of
from grouptech.web.pages.retelling import retold
from grouptech.web.pages.spelling import spelling_for
from grouptech.web.pages.wording import with_keyword
from scripts.update_catalogue import CATALOGUES, area_of, read_catalogue
from tests.web.asking import ran, uploaded

TYPED = re.compile(r"(?<![\w-])--[a-z]|grouptech (?:{})\b".format("|".join([*COMMANDS, "inspect"])))
# Names that Chinese engineers write in Latin letters too.
NAMES = {
    "grouptech",
    "English",
    "Excel",
    "Word",
    "Shift",
    "BatchML",
    "Thebeau",
    "csv",
    "utf",
    "library",
    "sqlite",
    "xlsx",
    "html",
    "docx",
}


class Seen(HTMLParser):
    """All that a user can see or hear on a page."""

    def __init__(self, page):
        super().__init__()
        self.texts, self.links = [], []
        self.feed(
            re.sub(r"(?s)<(style|script)\b.*?</\1>|<select data-answer=.encoding.*?</select>", "", page)
        )

    def handle_data(self, text):
        self.texts.append(text.strip())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self.texts += [
            given.get(name) or "" for name in ("placeholder", "title", "aria-label", "data-offline")
        ]
        if tag == "a" and "download" not in given:
            self.links.append(re.split("[?#]", given["href"])[0])


def english(texts):
    words = re.compile(r"[A-Za-z]*[a-z]{2,}[A-Z]*|\b[A-Z]+=")
    return sorted({text for text in texts if {*words.findall(text)} - NAMES})


def crawled(client):
    texts, waiting, seen = [], ["/"], {"", "/", "/docs", "/projects/export"}
    while waiting:
        page = Seen(client.get(waiting.pop()).raise_for_status().text)
        texts += page.texts
        waiting += {*page.links} - seen
        seen |= {*page.links}
    assert seen >= {"/projects", *map(route_of, COMMANDS)}
    return texts


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_every_page_speaks_of_fields_and_in_its_own_language(start_server, lang):
    client = start_server(language=lang)
    rows = "".join(
        f"零件{n},{step},{name}\n" for n in "甲乙丙" for step, name in enumerate(["锯", "车", "铣"], 1)
    )
    key = uploaded(client, "工艺.csv", f"零件,工序号,设备\n{rows}合计,,\n".encode())
    first, _answer = ran(client, "cells", routings=key)
    moved, _answer = ran(client, "cells", routings=key, run=first, edit="move", edit_0="shared")
    texts = crawled(client) + Seen(client.get(f"/runs/{moved}").json()["html"]).texts
    texts += Seen(client.get(f"/runs/{first}/report").text).texts
    # The wrong table for every input: each says what it lacks.
    wrong = uploaded(client, "表.csv", "甲,乙\n一,二\n三,四\n".encode())
    for command in COMMANDS:
        if first := next(
            (name for name, field in offered_fields(command).items() if field.option.is_input), None
        ):
            for file in (key, wrong):
                texts += Seen(
                    client.post(f"/reading{route_of(command)}", data={first: file}).json()["html"]
                ).texts
            texts.append(ran(client, route_of(command)[1:])[1]["error"]["message"])
    assert [text for text in texts if TYPED.search(text)] == []
    if lang == "zh":
        assert not (found := english(texts)), "\n".join(found)


@pytest.mark.parametrize("lang", ["en", "zh"])
def test_no_message_of_a_study_keeps_a_flag_or_a_command_on_its_page(lang):
    left = []
    for command, study in COMMANDS.items():
        area = area_of(study.function().__module__.split(".")[1:])
        with using(LANGUAGE, lang), using(SPELLING, spelling_for(command)):
            for message in read_catalogue(CATALOGUES / f"{area}.po"):
                text = message.id and _(message.id[0] if message.pluralizable else message.id)
                left += [(command, text)] if TYPED.search(text) else []
    assert left == []


def test_options_are_named_by_their_titles():
    with using(SPELLING, spelling_for("cells")):
        assert _("Add --time-per lot or --max-machines.") == (
            "Set “Times are for a” to lot or “Most machines in a cell”."
        )
        assert _("Add --time-per piece or --time-per lot.") == "Set “Times are for a” to piece or lot."
        assert _("Add --column demand.quantity=HEADER.") == "Add the column for “Quantity”."
        assert _("{name} is unknown.", name="--hours") == "--hours is unknown."


def test_every_role_has_a_chinese_title():
    tables = [field.option.columns for command in COMMANDS for field in offered_fields(command).values()]
    with using(LANGUAGE, "zh"):
        assert english(role_title(role) for table in tables if table for role in table.roles) == []


@pytest.mark.parametrize(
    ("stored", "shown"), [("单元", "Cells"), ("加急 锯床", "Expedite 锯床"), ("无人写过的话", "无人写过的话")]
)
def test_a_runs_words_are_retold_in_the_pages_language_and_its_names_are_not(stored, shown):
    assert retold(stored, "zh") == shown


def test_a_keyword_is_typed_as_the_chinese_page_names_it(start_server, routings):
    client = start_server(language="zh")
    assert "或填“自动”、“无”" in client.get("/cells").text
    key = uploaded(client, "routings.csv", routings.read_bytes())
    assert ran(client, "cells", routings=key, shared="无")[1]["state"] == "done"
    assert with_keyword("recipes", "type", "数值＝名义") == "数值=nominal"
    assert with_keyword("reuse similar", "weight", "结构=2") == "structure=2"
    assert with_keyword("modules", "weight", "结构=2") == "结构=2"


@pytest.mark.parametrize("command", ["quote", "recipes", "reuse add"])
def test_a_chinese_template_has_chinese_sheets(client, command):
    book = client.get(f"/template{route_of(command)}?lang=zh").content
    assert english(pl.read_excel(book, sheet_id=0, infer_schema_length=0)) == []
