"""From the tables of a shop to what the simulation needs of it."""
