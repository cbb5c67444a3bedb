"""Bytes to text, and delimited text to cells."""

import csv
import io
import re
from dataclasses import replace
from itertools import islice
from typing import Any

import polars as pl

from grouptech.core.errors import Choice, InputError
from grouptech.core.messages import _
from grouptech.core.running import check_cancelled
from grouptech.tables.formats.limits import check_shape
from grouptech.tables.grid import Grid, Origin
from grouptech.tables.settings import reading

# The code pages that our users have, each with how likely it is beforehand.
_ENCODINGS = {
    **dict.fromkeys(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252"], 1.0),
    **dict.fromkeys(["big5hkscs", "cp1250", "cp1251", "cp932"], 0.5),
    **dict.fromkeys(["cp949", "iso8859-2"], 0.25),
}
_FEW_BYTES = 12
_KOREAN = re.compile(rb"(?:[^\x80-\xff]|[\xa1-\xa8\xb0-\xc8][\xa1-\xfe])*")
# Text in the characters that each Chinese code page lists as common.
_EVERYDAY = {
    "gb18030": re.compile(rb"(?:[^\x80-\xff]|[\xa1-\xa3\xb0-\xd7][\xa1-\xfe](?![a-z]))*"),
    "big5hkscs": re.compile(rb"(?:[^\x80-\xff]|[\xa1-\xc6][@-~\xa1-\xfe](?![a-z]))*"),
}
_BLOCK = 1 << 22
_TO_END_OF_ROW = re.compile(r'[^"]*+"(?:[^"\n]++|"[^"]*+")*+\n')


def decode(data: bytes, file: str, name: str = "") -> tuple[str, str]:
    """The text of an input's file with plain line ends, and the encoding that was used."""
    name = name or reading().main or ""
    encoding = reading().said("encoding", name) or reading().encoding or _detect_encoding(data, file, name)
    try:
        text = data.decode(encoding)
    except LookupError:
        message = _('--encoding is "{name}", which is not an encoding. Try utf-8 or gb18030.', name=encoding)
        raise InputError(message, option="encoding") from None
    except UnicodeError:
        message = _(
            "{file} is not {encoding} text. Name its encoding with --encoding, or save it as UTF-8.",
            file=file,
            encoding=encoding,
        )
        raise InputError(message, option="encoding") from None
    if "\0" in text:
        raise InputError(_("{file} is not a table. Give CSV, TSV, Excel or Parquet.", file=file))
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"), encoding.lower()


def _detect_encoding(data: bytes, file: str, name: str) -> str:
    import chardet

    # A few late Chinese names would drown in ASCII, so only the distinct words with other bytes are shown.
    stream = io.BytesIO(data)
    blocks = (
        block for block in iter(lambda: stream.read(8000) + stream.readline(), b"") if _beyond_ascii(block)
    )
    words = dict.fromkeys(re.split(rb'[\t\n\r ,;"]', b"".join(islice(blocks, 100))))
    sample = b" ".join(islice((word for word in words if _beyond_ascii(word)), 500))
    if re.fullmatch(rb"(?:[ -~]*+(?:\xb5[mgsl]|\xb0[CF])\b)++[ -~]*", sample):
        return "cp1252"  # Nothing but µm and °C, which other code pages would take for letters.
    declared = b"".join(re.findall(rb"<\?xml[^>]*>|<meta[^>]*>", data[:2000])) if sample else b""
    readings: dict[str, tuple[float, str]] = {}
    for guess in chardet.detect_all(
        declared + sample, True, include_encodings=_ENCODINGS, compat_names=False
    ):
        encoding = guess["encoding"] or "utf-8"
        text, score = (
            sample.decode(encoding, "replace"),
            guess["confidence"] * _ENCODINGS.get(encoding, 1),
        )
        # Signs for units and money are no language, so the library has nothing to go by.
        score += 0.05 * (
            encoding == "cp1252"
            and re.fullmatch(r"(?:[ -~]|[°µ£€±×Ø](?![^ -~])|(?<=[m\d])[²³])+", text) is not None
        )
        # Garbled text is full of characters for private use. Korean keeps to its 2,350 common syllables.
        garbled = re.search("[\ue000-\uf8ff]", text) or (
            encoding == "cp949" and not _KOREAN.fullmatch(sample)
        )
        readings.setdefault(text, (0 if garbled and score < 0.5 else score, encoding))
    (best, encoding), *others = sorted(readings.values(), key=lambda reading: -reading[0])
    # A few words can make a rare code page look best by chance.
    chance = 0.003 if _ENCODINGS.get(encoding, 1) < 1 else 0
    # In a word or two, how common a code page is must not settle it.
    size = sum(byte > 127 for byte in sample)
    lead = best / _ENCODINGS.get(encoding, 1)
    rivals = [
        other
        for score, other in others
        if score + chance * (score > 0) >= 0.75 * best
        or (size <= _FEW_BYTES and score / _ENCODINGS.get(other, 1) > lead)
    ]
    # Nor can the statistics of a language, where the same bytes are everyday Chinese in another code page.
    if size <= _FEW_BYTES and not _is_no_accident(sample, encoding):
        everyday = [way for way, text in _EVERYDAY.items() if way != encoding and text.fullmatch(sample)]
        rivals = list(dict.fromkeys([*everyday, *rivals]))
    if rivals:
        choices = [
            Choice(sample.decode(way, "replace")[:16], {"encoding": reading().scoped(name, way)})
            for way in [encoding, *rivals[:3]]
        ]
        raise InputError(
            _("{file}: the encoding is unclear. Which reads right?", file=file), input=name, choices=choices
        )
    return encoding


def _is_no_accident(sample: bytes, encoding: str) -> bool:
    """A Chinese character can pass for a rare letter of two bytes in UTF-8, or for a sign before a letter."""
    text = sample.decode(encoding, "replace")
    if encoding == "cp1252":
        return not re.search("[¤-¯´¶-¿][@-~]", text)
    usual = ("cp1250", "cp1251", "cp1252", "cp1253", "cp1254")
    return encoding.startswith("utf") and all(
        letter >= "\u0800" or any(letter.encode(page, "ignore") for page in usual) for letter in text
    )


def _beyond_ascii(data: bytes) -> bool:
    return not data.isascii() or 0 in data


def blocks_of(text: str) -> list[str]:
    """The text in pieces of whole rows, which can be parsed and let go one by one."""
    blocks, start = [], 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        if text.count('"', start, end) % 2:
            closed = _TO_END_OF_ROW.match(text, end)
            end = closed.end() if closed else len(text)
        blocks.append(text[start:end])
        start = end
    return blocks or [""]


def delimited_grid(blocks: list[str], file: str, encoding: str) -> Grid:
    """Takes the blocks out of the list as it goes, so that a large file is never in memory twice."""
    if hint := re.match(r'"?sep=([,;\t|])"?[,;\t]*\n', blocks[0], re.IGNORECASE):
        separator, blocks[0] = hint[1], blocks[0][hint.end() - 1 :]
    else:
        separator = _detect_separator(blocks[0])
    # The first lines tell the size before any copy is made of the text.
    top = csv.reader(io.StringIO(blocks[0][:100_000]), delimiter=separator)
    check_shape(sum(block.count("\n") for block in blocks) or 1, max(map(len, top), default=1), file)
    if (widths := _widths(blocks, separator)) is None:
        blocks[:] = blocks_of(_requoted("".join(blocks), separator, file))
        widths = _widths(blocks, separator)
    assert widths is not None
    width = widths.top_k(1).item()
    check_shape(len(widths), width, file)
    origin = Origin(file, None, encoding, separator, "point" if separator == "," else None)
    return replace(Grid.of(origin, _cells(blocks, separator, width)), widths=widths)


def _cells(blocks: list[str], separator: str, width: int) -> pl.DataFrame:
    # A full-width first line of our own keeps a short title row from setting the width.
    head = separator.join(map(str, range(width)))

    def parsed(**types: Any) -> pl.DataFrame:
        check_cancelled()
        return pl.read_csv(f"{head}\n{blocks.pop(0)}".encode(), separator=separator, **types)

    first = parsed(infer_schema=False)
    if not blocks:
        return first
    # Most columns repeat a few names. They wait as codes, and then hold each name once.
    probe = first.head(5000)
    coded = {c.name: pl.Categories.random() for c in probe if 2 * c.n_unique() < len(c)}
    types = dict(first.schema) | {name: pl.Categorical(names) for name, names in coded.items()}
    pieces = [first.cast(types), *(parsed(schema=types) for _block in range(len(blocks)))]  # type: ignore[arg-type]
    columns = pl.concat(pieces, rechunk=True).to_dict()
    del pieces
    for name, names in coded.items():
        columns[name] = names.to_series().gather(columns[name].to_physical())
    return pl.DataFrame(columns)


def _widths(blocks: list[str], separator: str) -> pl.Series | None:
    """How many cells each row has. None where a quote stands inside a cell."""
    widths, ends = [], "\n" + re.escape(separator)
    cell = f'(?:(?:"[^"]*")+|[^"{ends}]*)'
    for block in blocks:
        bare = pl.Series([block.removesuffix("\n")])
        if '"' in block:
            if not bare.str.contains(f"^{cell}(?:[{ends}]{cell})*$").item():
                return None
            bare = bare.str.replace_all('"[^"]*"', "")
        widths.append(bare.str.split("\n").explode().str.count_matches(separator, literal=True) + 1)
    return pl.concat(widths)


def _detect_separator(text: str) -> str:
    sample = "\n".join(line for line in text[:20_000].split("\n")[:60] if line.strip())
    candidates = [mark for mark in ",;\t|" if mark in sample]
    if len(candidates) < 2:
        return "".join(candidates) or ","
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=candidates)
    return dialect.delimiter if dialect and dialect.delimiter else ","


def _requoted(text: str, separator: str, file: str) -> str:
    """Quote cells such as `1/2" bolt`, whose inch mark Polars would take for an opening quote."""
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    mended, last_good = io.StringIO(), 0
    writer = csv.writer(mended, delimiter=separator, lineterminator="\n")
    try:
        for row in rows:
            writer.writerow(row)
            last_good = rows.line_num
    except csv.Error:
        message = _(
            '{file}, row {row}: a cell opens with " but does not end with one. Is the file cut short?',
            file=file,
            row=last_good + 1,
        )
        raise InputError(message, row=last_good + 1) from None
    return mended.getvalue()
