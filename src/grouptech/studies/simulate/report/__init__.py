"""The simulation as people read it."""
