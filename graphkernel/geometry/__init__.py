"""Neighbour graph, Laplacian, spectrum and extension to new points. Knows no labels. Internal."""
