"""How often an ACL target agrees with the real library."""
