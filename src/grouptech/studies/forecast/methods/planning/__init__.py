"""What a planner does with a forecast: try changes, look for remedies, quote, dispatch, and keep score."""
