"""An example policy: no prod writes outside a time window."""
