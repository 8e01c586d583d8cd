"""The model: text becomes terms, terms and rows become predictions, stars change rows. No I/O."""
