"""What each project changes, what that is worth, and what would change the answer."""
