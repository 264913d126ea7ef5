"""From silhouettes to one descriptor per frame."""
