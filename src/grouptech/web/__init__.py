"""The workbench: every study as a page in the browser, and as a JSON API."""
