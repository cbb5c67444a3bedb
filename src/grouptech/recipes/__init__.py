"""Recipe families for batch plants: which recipes can share one set of controller parameters."""

from grouptech.recipes.study import group_recipes

__all__ = ["group_recipes"]
