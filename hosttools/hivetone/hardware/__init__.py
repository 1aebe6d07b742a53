"""Chips, the profiles of boards and microphones, and the wires between them."""
