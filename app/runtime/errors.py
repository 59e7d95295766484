"""What can go wrong on the device's side. Importable without OpenCL."""

from opmatrix.errors import OpmatrixError


class DeviceError(OpmatrixError):
    """The device failed to build or run something."""


class NoDeviceError(DeviceError):
    """No usable OpenCL device was found. The message says what to install."""


class DeviceMemoryError(DeviceError):
    """The work does not fit in the device's memory."""


class NotReadyError(Exception):
    """A run would first have to build or load something, and its caller asked for that not to be done."""
