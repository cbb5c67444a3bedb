"""Whether a cell plan pays: the cells, their floor plan and their simulation, in money."""
