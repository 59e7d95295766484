"""A model as a request's body: the file itself, or an archive of it and its external data."""

import re
from typing import TYPE_CHECKING

from opmatrix.interface.transport import Body

if TYPE_CHECKING:
    from opmatrix.formats.model_file import ModelFile

# Shapes, axes and scalars are no longer than this.
_MOST_VALUES_OF_NO_WEIGHTS = 64


class Upload:
    """Raises ModelError for external data that may not be read, or that is missing if it `needs_weights`."""

    def __init__(self, file: "ModelFile", needs_weights: bool) -> None:
        self._file, self.has_only_weights_apart = file, False
        # The key that every reference to external data has. Without it, ONNX's library need not be loaded.
        if file.content[4:8] != b"TFL3" and re.search(b"location", file.content):
            from opmatrix.formats.reading import read_model

            read_model(file, needs_weights)
            self.has_only_weights_apart = file.data.size > 0 and file.data.fewest_values > _MOST_VALUES_OF_NO_WEIGHTS

    def body(self) -> Body:
        from opmatrix.formats.model_file import archived, plain_location

        content, files = self._file
        files.require_unchanged()
        members = {plain_location(name): each for name, each in files.opened.items() if each is not None}
        return archived({"model.onnx": content, **members}) if members else [content]
