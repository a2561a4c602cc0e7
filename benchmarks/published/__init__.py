"""The cells of the published results, as a compact export. `python -m docs.refresh` writes them."""
