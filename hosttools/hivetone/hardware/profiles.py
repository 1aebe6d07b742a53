"""Boards and microphones, as the TOML files of `calibration/` or a user's own describe them."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Final, Generic, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from hivetone.errors import InputError, did_you_mean, first_problem
from hivetone.hardware.chips import CHIPS, ChipName
from hivetone.paths import StrPath
from hivetone.resources import CALIBRATION

DEFAULT_BOARD: Final = "xiao-esp32c3"
DEFAULT_MIC: Final = "sph0645"
SECOND_MIC: Final = "inmp441"
"""The default for a chip that the first does not suit."""
MAX_PROFILE_BYTES: Final = 64 << 10
MAX_NAME_BYTES: Final = 31
"""What the sensor's greeting has room for."""


def _check_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w[\w .,+()/-]*", name) or len(name.encode()) > MAX_NAME_BYTES:
        raise ValueError(
            f"{name!r} must be letters, digits, spaces and . , + ( ) / -, starting with a letter "
            f"or digit, in at most {MAX_NAME_BYTES} bytes"
        )
    return name


def _letters(name: object) -> str:
    return re.sub(r"[ _-]", "", str(name).lower())


# These go into C strings, an INI file and Markdown tables as they are, so they hold nothing that
# means something there.
Name = Annotated[str, AfterValidator(_check_name)]
Identifier = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
Sentence = Annotated[str, Field(pattern=r"^[^\x00-\x1f<>\[\]`|\\]{0,300}$")]
Gpio = Annotated[int, Field(ge=0, le=48, strict=True)]
_ChipName = Annotated[ChipName, BeforeValidator(_letters)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _suggest_keys(cls, table: object) -> object:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                hint = did_you_mean(key, cls.model_fields) or (
                    f" The keys here are {', '.join(cls.model_fields)}."
                )
                raise ValueError(f"there is no key {key!r}.{hint}")
        return table


class Level(_Table):
    value: Annotated[float, Field(ge=-1e6, le=1e6, strict=True)]
    source: Annotated[str, Field(min_length=1)]
    verified: bool = False
    """True only where the figure was read in that source itself."""


class Figure(Level):
    value: Annotated[float, Field(ge=0, le=1e6, strict=True)]


class Rates(_Table):
    ranges: Annotated[list[tuple[int, int]], Field(min_length=1)]
    source: Annotated[str, Field(min_length=1)]
    verified: bool = False

    def __contains__(self, rate: int) -> bool:
        return any(low <= rate <= high for low, high in self.ranges)

    def __str__(self) -> str:
        return " or ".join(f"{low:,} to {high:,} Hz" for low, high in self.ranges)


class DefaultPins(_Table):
    sck: Gpio
    ws: Gpio | None = None
    """A PDM microphone has no such wire."""
    sd: Gpio
    power: Gpio | None = None
    battery: Gpio | None = None
    led: Gpio | None = None


class Divider(_Table):
    """Two resistors that bring the battery's voltage into the range of the ADC."""

    top_kohm: Annotated[float, Field(ge=1, le=10_000)] = 220
    bottom_kohm: Annotated[float, Field(ge=1, le=10_000)] = 220
    on_board: bool = False
    """True if the board has them already, so that the battery is sensed by default."""


class BoardPower(_Table):
    """Currents at the battery, without the microphone."""

    asleep_ua: Figure
    awake_ma: Figure
    """Listening at 80 MHz, radio off."""
    boot_ms: Figure
    """From the end of deep sleep to the firmware's first step, at `awake_ma`."""
    wifi_ma: Figure
    """The mean while joining and sending, in place of `awake_ma`."""
    bluetooth_ma: Figure
    """The mean while advertising, in place of `awake_ma`."""


class Board(_Table):
    version: Literal[1] = 1
    name: Name
    summary: Sentence = ""
    """For someone who is choosing what to buy."""
    chip: _ChipName
    platformio_board: Identifier
    """PlatformIO's id for the board."""
    serial: Annotated[Literal["uart", "usb"], BeforeValidator(_letters)]
    """`usb` if the socket leads to the chip itself, and `uart` if to a bridge on UART0."""
    led_active_low: bool = False
    own_microphone: Identifier | None = None
    """The shipped profile of a microphone that is soldered to the board, at `pins`."""
    cell: Sentence = "Join the cell to the board's battery terminals, minding + and -."
    """Where the cell goes. Empty for a board that takes none."""
    antenna: Sentence = ""
    """What to do about the antenna. Empty where it is part of the board."""
    low_for_radio: tuple[Gpio, ...] = ()
    """GPIOs that connect the antenna while they are low."""
    pins: DefaultPins
    labels: dict[Name, Gpio] = Field(default_factory=dict)
    """What is printed beside each pin that a wire can reach. Empty means any GPIO, by number."""
    divider: Divider = Field(default_factory=Divider)
    power: BoardPower

    @model_validator(mode="after")
    def _check_serial(self) -> Self:
        if self.serial == "usb" and not CHIPS[self.chip].usb:
            raise ValueError(f'the {CHIPS[self.chip].title} has no USB, so serial must be "uart"')
        return self


class MicLabels(_Table):
    """What the breakout prints beside each pin."""

    power: Name = "VDD"
    ground: Name = "GND"
    sck: Name = "SCK"
    ws: Name = "WS"
    sd: Name = "SD"
    select: Name = "L/R"


class Microphone(_Table):
    version: Literal[1] = 1
    name: Name
    summary: Sentence = ""
    interface: Annotated[Literal["i2s", "pdm"], BeforeValidator(_letters)] = "i2s"
    """I2S means up to 24 bits in 32-bit Philips slots."""
    sends_early: bool = False
    """True for the SPH0645's timing, by which a chip may read each of its 18 bits a clock early."""
    unfit_chips: dict[_ChipName, Sentence] = Field(default_factory=dict)
    """Chips that it does not work with, and why."""
    labels: MicLabels = Field(default_factory=MicLabels)
    rates_hz: Rates
    sensitivity_dbfs: Level
    """The level of a 1 kHz tone at 94 dB SPL."""
    startup_frames: Figure
    """Frames without sound after the clock starts."""
    settling_ms: Figure
    """How long the transient after those frames lasts."""
    awake_ua: Figure
    stopped_ua: Figure
    """Powered, with the clock stopped."""

    def objection_to(self, board: Board) -> str | None:
        """Say why it cannot work on that board, if that is so."""
        if board.own_microphone and self.name != load_mic(board.own_microphone).part.name:
            return "the board has a microphone of its own on those pins"
        if self.interface == "pdm" and not CHIPS[board.chip].decodes_pdm:
            return f"the {CHIPS[board.chip].title} cannot decode a PDM microphone"
        return self.unfit_chips.get(board.chip)


_Part = TypeVar("_Part", Board, Microphone)


@dataclass(frozen=True)
class Profile(Generic[_Part]):
    part: _Part
    shipped_as: str | None
    """None for a user's own file."""
    content: bytes


def board_names() -> list[str]:
    return _shipped("boards")


def mic_names() -> list[str]:
    return _shipped("microphones")


def load_board(choice: StrPath = DEFAULT_BOARD) -> Profile[Board]:
    """Read a shipped board by its name, or a TOML file."""
    return _load(Board, "board", choice)


def load_mic(choice: StrPath = DEFAULT_MIC) -> Profile[Microphone]:
    """Read a shipped microphone by its name, or a TOML file."""
    return _load(Microphone, "microphone", choice)


def default_mic(board: Board) -> str:
    if board.own_microphone:
        return board.own_microphone
    return SECOND_MIC if load_mic(DEFAULT_MIC).part.objection_to(board) else DEFAULT_MIC


def load_parts(
    board: StrPath | None = None, mic: StrPath | None = None
) -> tuple[Profile[Board], Profile[Microphone]]:
    """Read a board and a microphone. One that is not given is the default."""
    profile = load_board(DEFAULT_BOARD if board is None else board)
    return profile, load_mic(default_mic(profile.part) if mic is None else mic)


def _shipped(folder: str) -> list[str]:
    return sorted(path.stem for path in (CALIBRATION / folder).glob("*.toml"))


def _load(kind: type[_Part], noun: str, choice: StrPath) -> Profile[_Part]:
    names = _shipped(f"{noun}s")
    shipped_as = next((name for name in names if _letters(name) == _letters(choice)), None)
    path = CALIBRATION / f"{noun}s" / f"{shipped_as}.toml" if shipped_as else Path(choice)
    if not path.is_file():
        raise InputError(
            f"There is no {noun} or file called {str(choice)!r}.{did_you_mean(str(choice), names)} "
            f"Choose from {', '.join(names)}, or give the path of your own TOML profile."
        )

    def unusable(cause: str) -> InputError:
        return InputError(
            f"{path} is not a usable {noun} profile: {cause}{'' if cause[-1] in '.?' else '.'} "
            f"The files in {CALIBRATION / f'{noun}s'} are examples to copy."
        )

    if path.stat().st_size > MAX_PROFILE_BYTES:
        raise unusable(f"it is larger than {MAX_PROFILE_BYTES >> 10} KB")
    content = path.read_bytes()
    try:
        part = kind.model_validate(tomllib.loads(content.decode("utf-8-sig")))
    except ValidationError as error:
        raise unusable(first_problem(error)) from None
    except UnicodeDecodeError:
        raise unusable("TOML must be saved as UTF-8, and this is not") from None
    except (ValueError, RecursionError) as error:
        raise unusable(f"it is not valid TOML ({error})") from None
    return Profile(part, shipped_as, content)
