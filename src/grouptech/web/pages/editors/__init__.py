"""Results that can be edited on the page. An edit becomes a file for one input, so every run is just a form."""

from grouptech.web.pages.editors.board import Board
from grouptech.web.pages.editors.editor import Editor
from grouptech.web.pages.editors.floor import Floor
from grouptech.web.pages.editors.what_if import WhatIf

EDITORS: dict[str, Editor] = {"cells": Board(), "layout": Floor(), "forecast": WhatIf()}
