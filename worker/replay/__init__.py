"""History through the engine with no server, and what is kept of its predictions."""
