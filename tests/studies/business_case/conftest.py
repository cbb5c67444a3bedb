import polars as pl
import pytest

from grouptech.examples.workbook import save_workbook

COSTS = {
    "Relocation cost per machine": 3000,
    "Days lost per machine": 2,
    "Cost of a lost day": 500,
    "Tooling per cell": 4000,
    "Cost per trip": 4,
    "Carrying rate": 0,
    "Discount rate": 0.08,
    "Project life": 6,
}


@pytest.fixture(scope="session")
def plant(tmp_path_factory):
    """Three families of four parts. Each has its own saw, lathe and mill, which stand in departments 20 m apart."""

    def write(quantities=(4000, 3000, 2000), costs=COSTS, **sheets):
        kinds, parts = ("Saw", "Lathe", "Mill"), [(f"{f}{n}", f) for f in "ABC" for n in range(4)]
        routings = [
            (part, 10 * step, f"{kind} {f}", 20, 3.0)
            for part, f in parts
            for step, kind in enumerate(kinds, 1)
        ]
        demand = [(part, quantities["ABC".index(f)], 50, 10) for part, f in parts]
        places = [
            (f"{kind} {f}", 3, 2, 5 + 20 * x, 4 + 10 * y)
            for x, kind in enumerate(kinds)
            for y, f in enumerate("ABC")
        ]
        tables = {
            "Routings": (routings, ["Part", "Step", "Machine", "Setup (min)", "Run time (min per piece)"]),
            "Demand": (demand, ["Part", "Annual demand", "Lot size", "Pieces per container"]),
            "Machines": ([(p[0], 1, 1800) for p in places], ["Machine", "Copies", "Hours per year"]),
            "Areas": ([*places, ("Hall", 60, 30, None, None)], ["Machine", "Width", "Depth", "x", "y"]),
            "Costs": ([(label, float(value)) for label, value in costs.items()], ["Item", "Value"]),
        }
        frames = {name: pl.DataFrame(*table, orient="row") for name, table in tables.items()}
        for name, change in sheets.items():
            frames[name] = change(frames.get(name)) if change else None
        path = tmp_path_factory.mktemp("plant") / "plant.xlsx"
        return save_workbook(path, {name: frame for name, frame in frames.items() if frame is not None})

    write.costs = COSTS
    return write
