"""Settings of the garbage collector for seedbed's own processes, which mostly last a few seconds."""

import atexit
import gc
import threading
from functools import cache

_IMPORT_SECONDS = 2


@cache
def postpone_garbage_collection() -> None:
    """Imports create many objects and no garbage. The collections at exit are skipped too."""

    def resume_collection() -> None:
        gc.freeze()
        gc.enable()

    gc.disable()
    gc.set_threshold(50_000)
    timer = threading.Timer(_IMPORT_SECONDS, resume_collection)
    timer.daemon = True
    timer.start()
    atexit.register(gc.freeze)
