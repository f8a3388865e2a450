"""Each suite measures one cell at a time, and yields its rows."""
