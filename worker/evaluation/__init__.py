"""Li et al.'s experiments on a dump. Only this package needs the `evaluate` extra."""
