"""One job on several sensors, going on after a failure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from typing import Generic, TypeVar

from hivetone.errors import HivetoneError

Result = TypeVar("Result")


@dataclass(frozen=True)
class Attempt(Generic[Result]):
    port: str
    result: Result | None = None
    error: HivetoneError | None = None


def on_each(
    ports: Sequence[str], job: Callable[[str], Result], *, together: bool = True
) -> Iterator[Attempt[Result]]:
    """Yield what the job gave on each port, in their order.

    The jobs run `together` in threads, so that ten sleeping sensors cost one wait and not ten.
    """

    def attempt(port: str) -> Attempt[Result]:
        try:
            return Attempt(port, job(port))
        except HivetoneError as error:
            return Attempt(port, error=error)

    distinct = list(dict.fromkeys(ports))
    # Unlike an executor's, this pool's threads do not hold up Ctrl-C.
    with ThreadPool(len(distinct) if together else 1) as threads:
        yield from threads.imap(attempt, distinct)
