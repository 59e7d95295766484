"""The Python interface, which the command and the routes are layers over."""
