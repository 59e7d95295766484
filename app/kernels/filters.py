"""What depthwise convolution and the tiled product share: the type of a bias, and each filter's scale."""

from opmatrix.kernels.elementwise import floats
from opmatrix.kernels.plan import Operand, Plan
from opmatrix.kernels.values import as_float32, scale_of, stored_token


def bias_token(src: Operand) -> str:
    return stored_token(src.type) if src.type.is_float else "int" if src.type.bits == 8 else "long"


def filter_scales(plan: Plan, src: Operand, weights: Operand) -> tuple[str, int]:
    """The table of what one step of each filter's sum is worth, and its stride: 0 if all filters share one."""
    scales = weights.tensor.scale if isinstance(weights.tensor.scale, tuple) else (scale_of(weights),)
    return floats(plan, [as_float32(scale_of(src) * scale) for scale in scales], (len(scales),)).buffer, len(scales) > 1
