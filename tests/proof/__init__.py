"""The proof that each star is learned once: a checker, a seeded simulation, and a chaos run."""
