"""What `train`, `classify` and `evaluate` do: read examples, and measure what was learnt."""
