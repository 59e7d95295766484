"""opmatrix. This package is internal: the public interfaces are HTTP, the command and the matrix format."""
