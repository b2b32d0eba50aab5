"""The `seedbed` command. Heavy imports are lazy, so that `--help` is fast."""
