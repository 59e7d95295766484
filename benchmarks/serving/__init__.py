"""The servers that the HTTP benchmarks and the tests start."""
