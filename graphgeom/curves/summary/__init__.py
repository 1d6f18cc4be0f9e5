"""From rows, in memory or in chunks, to the neighbour graph of their cells."""
