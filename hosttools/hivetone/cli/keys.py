"""Single key presses, read while a job runs."""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

_POLL_S = 0.02


@contextmanager
def reading_keys(on_key: Callable[[str], None]) -> Iterator[None]:
    """Call `on_key` from a thread for each character of standard input, without its Enter."""
    done = threading.Event()

    def listen() -> None:
        # The terminal may be closed under us.
        with suppress(OSError):
            while not done.is_set() and (keys := _typed(done)) is not None:
                for key in keys:
                    on_key(key)

    with _unbuffered():
        thread = threading.Thread(target=listen)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()


if sys.platform == "win32":
    import msvcrt
    from contextlib import nullcontext as _unbuffered

    def _typed(done: threading.Event) -> str | None:
        done.wait(_POLL_S)
        return msvcrt.getwch() if msvcrt.kbhit() else ""

else:
    import select
    import termios
    import tty

    def _typed(done: threading.Event) -> str | None:
        """Return None at the end of the input."""
        if not select.select([sys.stdin], [], [], _POLL_S)[0]:
            return ""
        return os.read(sys.stdin.fileno(), 64).decode(errors="ignore") or None

    @contextmanager
    def _unbuffered() -> Iterator[None]:
        if not sys.stdin.isatty():
            yield
            return
        before = termios.tcgetattr(sys.stdin)
        try:
            tty.setcbreak(sys.stdin)
            yield
        finally:
            with suppress(termios.error):
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)
