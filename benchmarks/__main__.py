"""python -m benchmarks [NAME ...] [--slow]: measure grouptech beside its peers."""

import argparse
import importlib
import inspect
import time
from pathlib import Path

from benchmarks.harness import BENCHMARKS, Skip


def cell(value):
    if isinstance(value, float):
        return "" if value != value else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)


def section(benchmark):
    heading, _, method = inspect.cleandoc(benchmark.function.__doc__).partition("\n")
    rows = list(benchmark.function())
    titles = list(dict.fromkeys(title for row in rows for title in row))
    lines = [titles, ["---"] * len(titles), *([cell(row.get(title)) for title in titles] for row in rows)]
    table = "\n".join("| " + " | ".join(line) + " |" for line in lines)
    parts = [f"### {heading.rstrip('.')}", f"`python -m benchmarks {benchmark.name}`", method.strip(), table]
    return "\n\n".join(filter(None, parts)) + "\n\n"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="a file such as cells, or one benchmark such as cells.scale")
    parser.add_argument("--slow", action="store_true", help="include the benchmarks that take minutes")
    options = parser.parse_args()
    everything = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    for module in dict.fromkeys(name.partition(".")[0] for name in options.names or everything):
        importlib.import_module(f"benchmarks.{module}")
    if unknown := {name for name in options.names if "." in name} - {item.name for item in BENCHMARKS}:
        parser.error(
            f"no benchmark {unknown.pop()}; there are: {', '.join(item.name for item in BENCHMARKS)}"
        )
    for benchmark in BENCHMARKS:
        in_file = benchmark.name.partition(".")[0] in (options.names or everything)
        if benchmark.name in options.names or (in_file and (options.slow or not benchmark.slow)):
            start = time.perf_counter()
            try:
                text = section(benchmark)
            except Skip as reason:
                print(f"{benchmark.name} skipped: {reason}\n")
                continue
            print(f"{text}({time.perf_counter() - start:.0f} s)\n", flush=True)


if __name__ == "__main__":
    main()
