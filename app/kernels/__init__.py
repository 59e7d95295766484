"""OpenCL C kernels, and one launch planner per operator family."""
