"""How a job tells its caller what it is doing, and how the caller stops it."""

from typing import final

from hivetone.errors import Cancelled


class Progress:
    """Pass one to a job to cancel it, and override `update` and `note` to follow it."""

    cancelled = False

    def update(self, step: str, done: float = 0, total: float | None = None) -> None:
        """`done` of `total` units of `step` are finished; `total` is None where it is unknown."""

    def note(self, message: str) -> None:
        """Something that the user should read, such as a skipped file or a choice made for them."""

    def confirm(self, question: str) -> bool:
        """Ask the user a yes-or-no question. Where nobody can be asked, the answer is no."""
        return False

    def cancel(self) -> None:
        """Make the job raise `Cancelled` at its next step. Any thread may call this."""
        self.cancelled = True

    @final
    def advance(self, step: str, done: float = 0, total: float | None = None) -> None:
        """Jobs report through this, so that each report is also a chance to stop."""
        self.update(step, done, total)
        self.stop_if_cancelled()

    @final
    def stop_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled("The job was cancelled.")


QUIET = Progress()
