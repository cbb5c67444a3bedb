"""python -m scripts.update_catalogue: bring the Chinese catalogue in line with the source."""

import ast
from io import BytesIO
from pathlib import Path

from babel.messages import Catalog, pofile
from jinja2.ext import babel_extract

from grouptech.catalogue import COMMANDS
from grouptech.options import help_texts

SOURCE = Path(__file__).resolve().parents[1] / "src" / "grouptech"
CATALOGUE = SOURCE / "locale" / "zh.po"
TEXT_ARGUMENTS = {"_": 1, "N_": 1, "ngettext": 2}


def python_messages(source):
    # Babel's own extractor gives up on a call that has an f-string among its values.
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Call) and (count := TEXT_ARGUMENTS.get(getattr(node.func, "id", None))):
            texts = tuple(text.value for text in node.args[:count] if isinstance(text, ast.Constant))
            if len(texts) == count:
                yield texts if count > 1 else texts[0]


def template_messages(source):
    for _line, function, texts, _comments in babel_extract(
        BytesIO(source), TEXT_ARGUMENTS, [], {"silent": "no"}
    ):
        if function == "ngettext":
            yield texts[:2]
        elif text := texts[0] if isinstance(texts, tuple) else texts:
            yield text


def source_messages():
    """Every sentence in the code, the templates and the studies' option help."""
    messages = Catalog(locale="zh_Hans")
    for pattern, extract in (("*.py", python_messages), ("*.html", template_messages)):
        for file in sorted(SOURCE.rglob(pattern)):
            for text in extract(file.read_bytes()):
                messages.add(text, locations=[(file.relative_to(SOURCE).as_posix(), None)])
    for command in COMMANDS.values():
        for text in help_texts(command.function()).values():
            messages.add(text, locations=[("catalogue.py", None)])
    return messages


def read_catalogue():
    with CATALOGUE.open("rb") as file:
        return pofile.read_po(file)


def write_catalogue(catalogue):
    for message in catalogue:
        # "80% of" is no printf placeholder.
        message.flags.clear()
    with CATALOGUE.open("wb") as file:
        pofile.write_po(file, catalogue, width=0, ignore_obsolete=True, sort_by_file=True, no_location=True)


if __name__ == "__main__":
    chinese = read_catalogue()
    chinese.update(source_messages(), no_fuzzy_matching=True, update_creation_date=False)
    write_catalogue(chinese)
