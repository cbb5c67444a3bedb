"""The steady-state experiment on the shared engine."""
