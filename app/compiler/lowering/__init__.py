"""What operations of both formats mean, in the matrix's operators."""
