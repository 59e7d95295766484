"""The opmatrix command: one module per subcommand."""
