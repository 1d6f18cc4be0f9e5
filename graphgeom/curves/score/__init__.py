"""The one score of a network: the penalised log likelihood of the rows.

Rows are a Poisson process. Its intensity at a row is the density along the nearest edge times a
cross-section, plus uniform clutter. Bends, ends, junctions and changes of density have prices.
"""
