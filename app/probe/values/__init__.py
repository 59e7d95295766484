"""Cases with data for the operators that have a reference, and the judging of what a library computes for them."""
