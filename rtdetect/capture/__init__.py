"""From pictures to one scaled silhouette per person."""
