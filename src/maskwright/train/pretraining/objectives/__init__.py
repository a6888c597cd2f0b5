"""One file for each objective: how it corrupts a row, who may see whom, and its loss. Each names its `OBJECTIVE`."""
