"""A pretrained text classifier as a source of signals. Only `classifier` needs the extra."""
