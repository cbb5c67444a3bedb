"""Each guide's commands run, in order, beside the files that its demo wrote, and print what it quotes."""

import re
import shlex
from pathlib import Path

import pytest

from grouptech.cli import run

ROOT = Path(__file__).resolve().parents[1]
QUICK = {"cells", "modules", "recipes", "reuse"}
DEMOS = {
    "cells": "cells",
    "layout": "layout",
    "simulate": "simulate",
    "business-case": "business-case",
    "modules": "modules",
    "recipes": "recipes",
    "forecast": "forecast",
    "week": "forecast",
    "select": "forecast",
    "reuse": "reuse",
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.S)


@pytest.mark.parametrize(
    "guide", [pytest.param(guide, marks=() if guide in QUICK else pytest.mark.slow) for guide in DEMOS]
)
def test_the_commands_of_a_guide_run_and_say_what_it_quotes(guide, demo, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    # A guide may quote the demo itself.
    print(demo(DEMOS[guide]))  # noqa: T201
    assert list(tmp_path.glob("*.html"))
    page = (ROOT / "docs" / f"{guide}.md").read_text(encoding="utf-8")
    steps, printed, misquoted = (
        re.findall(r"```console\n(.*?)```|((?:^> [^\n]*\n)+)", page, re.S | re.M),
        "",
        [],
    )
    assert steps
    for block, quote in steps:
        for command in re.findall(r"^\$ grouptech (?!demo)(.*)", block.replace("\\\n", " "), re.M):
            assert run(shlex.split(command, comments=True)) == 0, f"{command}: {capsys.readouterr().err}"
        printed = " ".join(capsys.readouterr().out.split()) if block else printed
        sentences = re.split(r"(?<=\.) ", " ".join(re.sub("(?m)^>|…", "", quote).split()))
        misquoted += [(sentence, printed[:600]) for sentence in sentences if sentence not in printed]
    assert not misquoted, "\n".join(f"quoted: {quoted}\nprinted: {real}" for quoted, real in misquoted)


def test_every_link_in_the_manual_leads_somewhere():
    links = [
        (page, target)
        for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, target) for page, target in links if not (page.parent / target).exists()] == []


def test_the_python_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks("python.md", "python")), {})
    assert (tmp_path / "plan.xlsx").exists()
