"""Parse, call, print. Commands import what they need when run, to keep start-up quick."""
