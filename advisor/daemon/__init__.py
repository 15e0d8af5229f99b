"""Clocks, sockets and tasks around the engine."""
