"""From descriptors to detections. Nothing here has a clock, a socket or a thread."""
