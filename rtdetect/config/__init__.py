"""The service's TOML file."""
