"""What the suites share: a server to start, load to put on it, and a checker of its log."""
