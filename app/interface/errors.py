"""What only a client can meet. Importable without httpx."""

from opmatrix.errors import OpmatrixError


class ServerError(OpmatrixError):
    """The server did not answer, or would not take the request. `status` is HTTP's, or None with no answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
