"""From a rough network to smooth curves."""
