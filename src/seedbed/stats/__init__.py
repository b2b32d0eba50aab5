"""Statistics as pure functions of arrays. Intervals are two-sided, at 95%."""
