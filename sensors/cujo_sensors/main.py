"""Starts the supervisor: `python3 -I -S main.py`, as a box's first process."""

import gc
import os
import sys

if __name__ == "__main__":
    # The supervisor ends a step by killing every other process that it can see.
    if os.getpid() != 1:
        sys.exit("The supervisor runs only as the first process of a box.")
    gc.disable()  # until the sensors are armed: nothing made by then is garbage
    sys.path.append(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    from cujo_sensors.supervisor import serve

    serve()
