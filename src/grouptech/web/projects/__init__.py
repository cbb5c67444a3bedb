"""Projects: the files, answers, forms and runs of one plant, each project in one SQLite file."""
