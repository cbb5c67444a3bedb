"""When will each open order finish?"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from grouptech.forecast.planning import forecast_orders

__all__ = ["forecast_orders"]


def __getattr__(name: str) -> Any:
    # `grouptech select` passes through this package, and should not load the forecast.
    if name in __all__:
        from grouptech.forecast.planning import forecast_orders

        return forecast_orders
    raise AttributeError(name)
