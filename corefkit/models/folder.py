"""A saved model in memory, to be scored as it is or for `--init` to continue from."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from corefkit._util.files import Packed, StrPath, unpacked
from corefkit.backends.options import show
from corefkit.backends.protocol import Continuable, Model
from corefkit.backends.registry import Backend
from corefkit.errors import CorefkitError
from corefkit.models import ready
from corefkit.models.card import Card, intact, packed_model, read_card


class Start(NamedTuple):
    folder: Path  # as the user named it
    card: Card
    files: Packed

    @classmethod
    def read(cls, model: StrPath) -> "Start":
        card = read_card(folder := ready.folder(model))
        return cls(Path(model), card, packed_model(folder, card))

    def options(self, backend: Backend, values: Mapping[str, object], preset: str | None) -> Any:
        """This model's are the defaults, but for how long and how fast it trained."""
        if backend.name != self.card.backend:
            raise CorefkitError(
                f"{self.folder} is a {self.card.backend} model, so {backend.name} cannot continue "
                "from it.\nChoose that back-end, or leave --init out."
            )
        earlier = backend.parse(self.card.options)
        schedule = getattr(earlier, "SCHEDULE", ())
        inherited = {key: value for key, value in asdict(earlier).items() if key not in schedule}
        chosen = backend.parse(values, preset, inherited)
        for key in getattr(earlier, "SHAPE", ()):
            if getattr(chosen, key) != (value := inherited[key]):
                raise CorefkitError(
                    f"{self.folder} has {key}={show(value)}, which cannot change as it trains on.\n"
                    "Leave that option or preset out, or leave --init out."
                )
        return chosen

    def hand_to(self, model: Model) -> None:
        if not isinstance(model, Continuable):
            raise CorefkitError(
                f"{self.card.backend} cannot continue from a model.\n"
                "Leave --init out, and train on both corpora together."
            )
        with unpacked(self.files) as folder, intact(self.folder):
            model.continue_from(folder, self.card.state)
