"""Learns activities from users' clips."""
