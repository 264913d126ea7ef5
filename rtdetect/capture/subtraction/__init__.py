"""The parts of the background subtractor. docs/silhouettes.md explains how they fit."""
