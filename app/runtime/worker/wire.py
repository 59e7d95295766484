"""What travels on a lane.

The caller writes tensors and a pickled job into the lane's memory, and rings the doorbell on its socket. The first ring
carries the memory's descriptor. The worker stamps the memory when it begins, and answers on the socket.
"""

import pickle
from struct import Struct

# The memory's size, and where the job starts and ends in it.
DOORBELL = Struct("QQQ")
# At the start of the memory: the monotonic time at which the worker began the job, or 0.
STAMP = Struct("d")
REPLY_LENGTH = Struct("Q")


def job_bytes(method: str, *arguments: object) -> bytes:
    return pickle.dumps((method, *arguments), pickle.HIGHEST_PROTOCOL)


def reply_frame(reply: object) -> bytes:
    """A reply is the job's result, or the exception that it raised."""
    pickled = pickle.dumps(reply, pickle.HIGHEST_PROTOCOL)
    return REPLY_LENGTH.pack(len(pickled)) + pickled
