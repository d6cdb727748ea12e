"""Messages on the private pipes between the service and its own child process."""

import pickle
import struct

HEADER = struct.Struct("!I")


def pack(message: object) -> bytes:
    body = pickle.dumps(message)
    return HEADER.pack(len(body)) + body
