"""The command line. Each command imports its own work, so that `--help` is quick."""
