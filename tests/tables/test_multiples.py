import pytest

from grouptech.tables.values.multiples import multiple_in

HEADERS = {
    1e3: "Volume (k units);Volume ('000);Qty 000s;Qty (x1000);Demand in thousands;Menge (Tsd. Stück);qty_kpcs;"
    "Cost kEUR;Umsatz T€;Sales ($k);Demand (1,000 pcs);产量(千件);Volume (k);Qty (10³ pcs);Volume/1000;Qty (1000s)",
    1e4: "年销量（万台）;销量/万台;单价/万元;需求(万);Volume (10k units);销量(万台/年)",
    1e6: "Revenue (M€);Volume (million);销售额(百万元)",
    1e-3: "Price per 1000;单价(元/千件);Price/1000 pcs;每千件成本",
    1e-2: "Preis je 100 Stück",
    1: "Qty;用量(千克);万向节数量;Demand plant 1000;Demand 2000;Qty (m);Qty (kg);Qty K;Week units;Item parts;百分比",
}


@pytest.mark.parametrize(("factor", "headers"), HEADERS.items())
def test_a_header_gives_its_multiple(factor, headers):
    assert {h: multiple_in(h) for h in headers.split(";")} == dict.fromkeys(headers.split(";"), factor)
