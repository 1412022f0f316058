"""What a builder would run in crskit's place, each in its plainest form."""

import numpy as np
import torch
from transformers import AutoModel, AutoModelForCausalLM, AutoTokenizer

from crskit.index.encoders import bundled_encoders
from crskit.index.int8 import products, quantize

_INSTRUCTION = "Write a JSON filter on genre, year and person for this request to a film catalogue."
_FILTER_TOKENS = 30


class PlainSearch:
    """Embed the last message with MiniLM in float32, and take the ten nearest items."""

    def __init__(self, num_items: int, name: str = "sentence-transformers/all-MiniLM-L6-v2") -> None:
        self.tokenizer, self.model = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
        # The time depends on the vectors' shape, and not on their values.
        self.items = torch.randn(num_items, self.model.config.hidden_size)

    @torch.inference_mode()
    def __call__(self, messages: list[dict]) -> list[int]:
        states = self.model(**self.tokenizer(messages[-1]["content"], return_tensors="pt")).last_hidden_state
        return (self.items @ torch.nn.functional.normalize(states[0].mean(dim=0), dim=0)).topk(10).indices.tolist()


class Int8Search:
    """The same search with the encoder run as crskit runs it: in 8-bit integers, on ONNX Runtime."""

    def __init__(self, num_items: int) -> None:
        self.encoder = bundled_encoders().search
        self.items = quantize(np.random.default_rng(0).standard_normal((num_items, self.encoder.embed([""]).size)))

    def __call__(self, messages: list[dict]) -> list[int]:
        cosines = products(*self.items, self.encoder.embed([messages[-1]["content"]])[0])
        return np.argpartition(-cosines, 10)[:10].tolist()


class FilterWriter:
    """A small instruction model turns the last message into a filter. Searching and replying are not counted."""

    def __init__(self, name: str = "HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)

    def __call__(self, messages: list[dict]) -> torch.Tensor:
        chat = [{"role": "system", "content": _INSTRUCTION}, messages[-1]]
        inputs = self.tokenizer.apply_chat_template(chat, add_generation_prompt=True, return_tensors="pt")
        return self.model.generate(**inputs, min_new_tokens=_FILTER_TOKENS, max_new_tokens=_FILTER_TOKENS)
