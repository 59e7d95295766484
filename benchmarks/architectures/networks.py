"""Today's architectures from timm and transformers, with random weights, and their export by PyTorch's defaults."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

_VOCABULARY = 1000
_LLAMA = {"hidden_size": 576, "intermediate_size": 1536, "num_attention_heads": 9, "num_key_value_heads": 3}
_LLAMA_LAYERS, _LLAMA_HEAD = 4, 64


class Size(NamedTuple):
    """`length` counts new tokens, and `past` those in a decoder's cache."""

    batch: int
    length: int = 0
    past: int = 0


class Input(NamedTuple):
    """A size that is a name varies: it is a field of Size, or `total` for past and new tokens together."""

    shape: tuple[int | str, ...]
    kind: str = "real"


class Network(NamedTuple):
    """`build` gives a module that takes the inputs in order, and returns a tuple."""

    build: Callable[[], Any]
    inputs: dict[str, Input]
    timed: list[Size]


class _Calling(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, call: Callable[..., tuple[Any, ...]]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: Any) -> tuple[Any, ...]:
        return self.call(self.model, *inputs)


def _timm(name: str, *batches: int) -> Network:
    def build() -> Any:
        import timm

        return _Calling(timm.create_model(name), lambda model, image: (model(image),))

    return Network(build, {"image": Input(("batch", 3, 224, 224))}, list(map(Size, batches)))


def _transformers(kind: str, **settings: Any) -> Any:
    import transformers

    return transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, **settings))


def _text(kind: str, timed: list[Size], masked: bool = True, part: str = "base_model", **settings: Any) -> Network:
    def call(model: Any, ids: Any, mask: Any = None) -> tuple[Any]:
        return (model(input_ids=ids, attention_mask=mask).last_hidden_state,)

    def build() -> Any:
        return _Calling(getattr(_transformers(kind, use_cache=False, **settings), part), call)

    tokens = partial(Input, ("batch", "length"))
    inputs = {"input_ids": tokens("token")} | ({"attention_mask": tokens("mask")} if masked else {})
    return Network(build, inputs, timed)


def _whisper() -> Any:
    return _Calling(_transformers("whisper").encoder, lambda model, sound: (model(sound).last_hidden_state,))


def _llama() -> Any:
    def step(model: Any, ids: Any, mask: Any, *past: Any) -> tuple[Any, ...]:
        from transformers import DynamicCache

        cache = DynamicCache(list(zip(past[::2], past[1::2], strict=True)))
        hidden = model(input_ids=ids, attention_mask=mask, past_key_values=cache).last_hidden_state
        return hidden, *(part for layer in cache.layers for part in (layer.keys, layer.values))

    return _Calling(_transformers("llama", num_hidden_layers=_LLAMA_LAYERS, **_LLAMA), step)


_CACHE = Input(("batch", _LLAMA["num_key_value_heads"], "past", _LLAMA_HEAD))
NETWORKS = {
    "ResNet-50": _timm("resnet50", 1, 32),
    "EfficientNet-B0": _timm("efficientnet_b0", 1),
    "ConvNeXt-T": _timm("convnext_tiny", 8),
    "ViT-B16": _timm("vit_base_patch16_224", 1, 16),
    "GPT-2": _text("gpt2", [Size(1, 512)], masked=False),
    "BERT-base": _text("bert", [Size(1, 128), Size(32, 128)]),
    "MiniLM": _text("bert", [Size(1, 32)], hidden_size=384, intermediate_size=1536, num_hidden_layers=6),
    "Whisper-encoder": Network(_whisper, {"sound": Input(("batch", 80, 3000))}, [Size(1)]),
    "Llama-decoder": Network(
        _llama,
        {"input_ids": Input(("batch", "length"), "token"), "attention_mask": Input(("batch", "total"), "mask")}
        | {f"past_{part}_{layer}": _CACHE for layer in range(_LLAMA_LAYERS) for part in ("key", "value")},
        [Size(1, 1, 127)],
    ),
    # Nothing was tuned for these.
    "RegNetY-1.6GF": _timm("regnety_016", 1),
    "T5-encoder": _text("t5", [Size(1, 128)], part="encoder"),
}


def built(name: str, dtype: Any) -> Any:
    """The same weights each time. Norms and biases are stirred, since ones and zeros would be folded away."""
    torch.manual_seed(0)
    module = NETWORKS[name].build().eval().requires_grad_(False)
    for each in module.parameters():
        if each.ndim == 1:
            each.add_(torch.randn_like(each), alpha=0.05)
    return module.to(dtype)


def drawn_inputs(name: str, size: Size, dtype: Any) -> dict[str, Any]:
    """In a mask, each sequence but the first ends in some padding."""
    sizes, inputs = size._asdict() | {"total": size.past + size.length}, {}
    for key, (axes, kind) in NETWORKS[name].inputs.items():
        shape = [sizes[axis] if isinstance(axis, str) else axis for axis in axes]
        if kind == "mask":
            padding = torch.arange(size.batch) % max(size.length // 2, 1)
            inputs[key] = (torch.arange(shape[1]) < shape[1] - padding[:, None]).long()
        else:
            inputs[key] = torch.randint(_VOCABULARY, shape) if kind == "token" else torch.randn(shape).to(dtype)
    return inputs


def export(name: str, dtype: Any, path: Path) -> None:
    """The weights go beside the file, as the exporter has it."""
    inputs = NETWORKS[name].inputs
    varying = tuple(
        {at: axis for at, axis in enumerate(each.shape) if isinstance(axis, str)} for each in inputs.values()
    )
    example = tuple(drawn_inputs(name, Size(2, 5, 3 * ("past_key_0" in inputs)), dtype).values())
    torch.onnx.export(built(name, dtype), example, path, input_names=list(inputs), dynamic_shapes=(varying,))
