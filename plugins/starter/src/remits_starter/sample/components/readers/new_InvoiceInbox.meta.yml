description: Takes an invoice over HTTP, and posts it or keeps it as rejected.
