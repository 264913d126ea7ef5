"""Where events and pictures go."""
