"""The process that owns the device, and the way to reach it.

A supervisor keeps the process alive. HTTP processes reach it through lanes: two pipes and a block of shared memory
each. All of it travels by descriptor, so nothing has a path that could be removed, be too long or be left behind.
Only `__main__` loads OpenCL.
"""
