"""The roles that several studies share, with their usual English, German and Chinese headers."""

import re
from itertools import product

from grouptech.tables.roles import Role


def compounds(*slots: str) -> str:
    """Every header that takes one word from each slot: `|actual` and `start|begin` make four.

    A slot may also be a list of headers, with commas.
    """
    choices = (map(str.strip, re.split("[|,]", slot)) for slot in slots)
    return ", ".join(" ".join(words).strip() for words in product(*choices))


MACHINE_COMPOUNDS = compounds("|加工|生产|使用|设备", "设备|机床|机台|机器")
PART = Role(
    "part",
    "item, article, sku, matnr, p/n, teil, teile, artikel, sachnummer, 零件, 部件, 料号, 品号, 图号, 物料, 工件, 存货, "
    "stock code, 2nd item, 途程品号",
    weak="material, component, product, bauteil, produkt, 产品, part name, item name, part desc, "
    "part description, 零件名称, 物料名称, 产品名称, 品名, 产品型号, 型号, drawing, dwg, zeichnung, zeichnungs, erzeugnis, "
    "母件, 成品, 产品品号, 产品料号, 产品图号, 零件图号, assembly, job",
)
MACHINE = Role(
    "machine",
    "work center, work ctr, wc, wkctr, workstation, arbpl, arbplatz, maschine, maschinen, arbeitsplatz, "
    "工作中心, 设备, 机床, 机器, 机台",
    weak=f"{MACHINE_COMPOUNDS}, resource, equipment, station, machine name, work center name, "
    "machine center, manufacturing work center, tool group, resource group, resource grp, machine group, "
    "work center group, main work center, costing resource, costing operation resource, "
    " resource name, ressource, anlage, maschinengruppe, apl, 设备名称, 机台名称, 工作中心名称, 资源, 资源名称, "
    "设备组, 工位, 工作站, 工站, 站点, 站别, 加工单元",
)
STEP = Role(
    "step",
    "sequence, seq, op seq, operation seq, operation sequence, op no, operation no, operation number, op nr, "
    "vornr, schritt, vorgangsnummer, reihenfolge, 工序号, 顺序, 工序顺序, 步骤, 工步",
    weak="op, operation, vorgang, arbeitsgang, 工序, 序号",
    kind="number",
)
QUANTITY = Role(
    "quantity",
    "qty, menge, anzahl, stückzahl, 数量",
    weak="demand, annual demand, volume, annual volume, annual quantity, annual qty, eau, order quantity, order qty, "
    "operation quantity, usage, forecast, forecast qty, demand qty, sales qty, qty sold, units sold, shipped qty, "
    "production qty, verbrauch, absatz, bedarfsmenge, planmenge, 需求数量, 需求, 用量, 销量, 计划产量, 预测数量, "
    "work order qty, pieces, pcs, bedarf, jahresbedarf, jahresmenge, 需求量, 年需求量, 产量, 年产量, 订单数量, "
    "batch size, lot size, losgröße, 批量",
    kind="number",
    minimum=0,
    scaled=True,
)
ORDER = Role(
    "order",
    "work order, production order, shop order, manufacturing order, wo, mo, case, case:concept:name, aufnr, "
    "auftrag, auftrags, fertigungsauftrag, 工单, 工单单号, 生产订单, 生产工单, 生产单, 生产任务单, 制造单, "
    "制令单, 制令, 工作令",
    weak="订单, prod order, production, job, works order, mfg order, wip entity name, betriebsauftrag, "
    "produktionsauftrag, fa, ba, "
    "任务单, 派工单, 流程卡, 流转卡, traveler, traveller, lot, ticket, batch, 批次, 单据, 单号",
)
