"""The host: accounts, tokens, database, tasks, events, blobs and receipts."""
