"""The model, and the JSON file that stores it."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, JsonValue, ValidationError, model_validator

from hivetone.errors import InputError, first_problem
from hivetone.files import write_output
from hivetone.model.classes import Classes
from hivetone.model.definition import AnyFeature, Feature, FrontEnd, Frozen
from hivetone.model.network import Network
from hivetone.model.pitch import USUAL_WORKER_HZ
from hivetone.model.wingbeat import PITCHES_HZ, has_wingbeat, wingbeat_network
from hivetone.paths import StrPath

FORMAT = "hivetone-model"
FORMAT_VERSION = 2
MAX_FILE_BYTES = 32 << 20

STARTER = "starter"
"""Names the model that ships with hivetone, wherever a model's path is asked for."""
STARTER_FILE = Path(__file__).with_name("starter.json")


class Model(Frozen):
    recipe: Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]{0,31}$")]
    front_end: FrontEnd
    features: tuple[AnyFeature, ...]
    network: Network
    wingbeat_id: str | None = None
    """The id of the wingbeat network that the features were learned with, if they use one."""
    worker_hz: Annotated[float, Field(ge=PITCHES_HZ[0], le=PITCHES_HZ[-1])] = USUAL_WORKER_HZ
    """The workers' pitch that is taken until the hive's own is known."""
    training: dict[str, JsonValue] = Field(default_factory=dict)
    """How the model came about, and its held-out figures and verdict. No decision depends on it."""

    @model_validator(mode="after")
    def _check_features(self) -> Self:
        if len(self.features) != len(self.network.offsets):
            raise ValueError("the network needs one input for each feature")
        mfcc = [feature for feature in self.features if isinstance(feature, Feature)]
        if any(feature.coefficient >= self.front_end.bands for feature in mfcc):
            raise ValueError("a feature's coefficient must be below the number of bands")
        if self.uses_wingbeat and not has_wingbeat(self.front_end):
            raise ValueError("wingbeat features need the front end of the `field` recipe")
        if self.uses_wingbeat and self.wingbeat_id != wingbeat_network().id:
            raise ValueError(
                f"it needs the wingbeat network {self.wingbeat_id}, and this hivetone has "
                f"{wingbeat_network().id}"
            )
        return self

    @property
    def uses_wingbeat(self) -> bool:
        """Whether a decision depends on the wingbeat profile, and so on the workers' pitch."""
        return not all(isinstance(feature, Feature) for feature in self.features)

    @property
    def classes(self) -> Classes:
        return self.network.classes

    @cached_property
    def id(self) -> str:
        """Sixteen hexadecimal digits of a hash of everything that a decision depends on."""
        # What version 2 added has defaults. Leaving them out keeps the id of a version-1 file.
        content = self.model_dump(mode="json", exclude={"training"}, exclude_defaults=True)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        """Return the file's text: one line for each top-level key."""
        document = {"format": FORMAT, "version": FORMAT_VERSION, "id": self.id}
        document |= self.model_dump(mode="json")
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
        return "{\n" + ",\n".join(lines) + "\n}\n"


def is_model_file(head: bytes) -> bool:
    return f'"{FORMAT}"'.encode() in head


def save_model(model: Model, path: StrPath) -> None:
    write_output(Path(path), model.to_json(), is_model_file)


def load_model(path: StrPath) -> Model:
    """Read a model file, or the starter. A file of the user's named `starter` goes first."""
    path = Path(path)
    if str(path) == STARTER and not path.is_file():
        path = STARTER_FILE
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. `hivetone train` makes one.")

    def unusable(cause: str) -> InputError:
        return InputError(
            f"{path} is not a usable hivetone model: {cause}. "
            "Give the file as `hivetone train` wrote it, or train again."
        )

    if path.stat().st_size > MAX_FILE_BYTES:
        raise unusable(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise unusable(f"it is not valid JSON ({error})") from None
    if not isinstance(document, dict) or document.pop("format", None) != FORMAT:
        raise unusable(f'it lacks "format": "{FORMAT}"')
    if (version := document.pop("version", None)) not in range(1, FORMAT_VERSION + 1):
        raise InputError(
            f"{path} has model format {version}, and this hivetone reads formats 1 to "
            f"{FORMAT_VERSION}. Upgrade hivetone."
        )
    stored_id = document.pop("id", None)
    try:
        model = Model.model_validate(document)
    except ValidationError as error:
        raise unusable(first_problem(error)) from None
    if stored_id != model.id:
        raise unusable(f"its id is {stored_id} but its content gives {model.id}, so it was changed")
    return model
