"""The capture process, the worker, and the sockets between them and their subscribers."""
