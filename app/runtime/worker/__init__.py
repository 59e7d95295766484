"""The process that owns the device, and the way to reach it.

A supervisor keeps the process alive. HTTP processes reach it through lanes: a socket and a block of shared memory each.
Only `__main__` loads OpenCL.
"""
