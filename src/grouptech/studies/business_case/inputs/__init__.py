"""The costs, and the prices in the shop's other tables."""
