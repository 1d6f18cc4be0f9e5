"""From segments to a network: moves that geometry proposes and the score accepts."""
