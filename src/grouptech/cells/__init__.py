"""Which machines and parts should form manufacturing cells."""

from grouptech.cells.study import form_cells

__all__ = ["form_cells"]
