"""Traver, Agustí and Pla, "Recurrence Matrices for Human Action Recognition", VISAPP 2013."""
