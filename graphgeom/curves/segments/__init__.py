"""From the neighbour graph to a rough network: level sets at many scales, chosen by the score."""
