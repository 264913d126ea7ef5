"""Plays and recognises sources on the nodes of a Dask cluster. docs/cluster.md is the manual."""
