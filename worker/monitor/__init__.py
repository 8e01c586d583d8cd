"""How a live model is doing. `recorder` writes it with each commit, and `status` reads it back."""
