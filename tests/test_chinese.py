import re
from string import Formatter
from typing import get_args

import pytest

import grouptech as gt
from grouptech.examples import Study
from scripts.update_catalogue import CATALOGUES, read_catalogue, source_messages

AREAS = source_messages()


def placeholders(text):
    return {(name, form) for _text, name, form, _conversion in Formatter().parse(text) if name is not None}


@pytest.mark.parametrize("area", sorted(AREAS))
def test_every_message_is_translated_with_its_placeholders(area):
    chinese = read_catalogue(CATALOGUES / f"{area}.po")
    wanted = [message for message in AREAS[area] if message.id]
    assert wanted
    for message in wanted:
        english = message.id[-1] if message.pluralizable else message.id
        found = chinese.get(message.id)
        text = found and (found.string[0] if found.pluralizable else found.string)
        assert text, f"run python -m scripts.update_catalogue, then translate: {english}"
        assert placeholders(text) == placeholders(english), english


def test_an_error_comes_in_the_language_of_its_call():
    with pytest.raises(gt.InputError, match="不存在"):
        gt.form_cells("absent.csv", lang="zh")
    with pytest.raises(gt.InputError, match="does not exist"):
        gt.form_cells("absent.csv")


@pytest.mark.slow
@pytest.mark.parametrize("study", get_args(Study))
def test_the_demo_runs_in_chinese(study, demo):
    headlines = [line for line in demo(study, "zh").splitlines() if re.match(r"  [^$]", line)]
    assert headlines
    assert all(line.endswith("。") for line in headlines)
