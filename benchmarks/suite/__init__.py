"""`make bench`: starcast and its peers in turn, on the same data, in one run."""
