"""The decision page, its tables and the live workbook."""
