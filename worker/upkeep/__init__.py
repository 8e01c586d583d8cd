"""What an operator does to a whole model: open its file, import it, and erase a reviewer."""
