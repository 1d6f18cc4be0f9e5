"""The published method: soft K-segments in spectral granules, a Hamiltonian path, two prunings."""
