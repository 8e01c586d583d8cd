"""What starcast is measured against. Those with a `__main__` run as processes of their own."""
