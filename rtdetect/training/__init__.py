"""Rendered bodies, and the models fitted to them."""
