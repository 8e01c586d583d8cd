"""What is remembered: one contract, kept in Redis or in memory. It knows rows, and no maths."""
