"""Lead time, work in progress and load, today and with a cell plan."""
