"""The pages. The server renders every sentence; one small script moves the pieces into place."""
