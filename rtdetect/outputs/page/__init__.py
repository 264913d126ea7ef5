"""The live page and the other HTTP endpoints."""
