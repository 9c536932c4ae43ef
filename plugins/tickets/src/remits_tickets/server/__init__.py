"""One state machine and one append-only history, for the commands, the tool and components alike."""
