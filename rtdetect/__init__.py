"""Real-time activity detection from silhouettes."""
