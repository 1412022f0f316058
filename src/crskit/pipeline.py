"""The assistant as a transformers pipeline. Importing this registers the task and the Auto classes."""

from collections.abc import Iterable
from typing import Any

import torch
from transformers import AutoConfig, AutoModel, AutoTokenizer, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .catalog.catalog import Catalog
from .checkpoint.cards import TASK
from .checkpoint.hub import Pushable, pushing_if_asked
from .checkpoint.loading import BUNDLED_MODEL
from .checkpoint.saving import PathLike, saving
from .dialogue.options import checked_keywords
from .models.adapters import ModelAssistant, ModelRecommender
from .models.base import CRSPreTrainedModel
from .models.devices import choose_device
from .models.registry import MODELS
from .models.tokenization.tokenizer import CRSTokenizer


class ConversationalRecommendationPipeline(Pushable, Pipeline):
    """Messages in; a reply and a ranking out. `Assistant.__call__` has the keywords of each call.

    Args:
        model, tokenizer: Those of one checkpoint.
        catalog, reader, facts: As for `Assistant`.
        kwargs: Those of transformers' pipelines, such as `device`.
    """

    _load_tokenizer = True
    _load_processor = _load_image_processor = _load_feature_extractor = _load_video_processor = False

    def __init__(
        self,
        model: CRSPreTrainedModel,
        tokenizer: CRSTokenizer,
        catalog: Catalog | PathLike | None = None,
        reader: PathLike | None = None,
        facts: bool | PathLike = False,
        **kwargs: Any,
    ) -> None:
        self.assistant = ModelAssistant(model, tokenizer, catalog=catalog, facts=facts, reader=reader)
        if kwargs.get("device") is None and not hasattr(model, "hf_device_map"):
            # transformers would also pick Apple's MPS, on which our sparse products have never run.
            kwargs["device"] = model.device if model.device.type != "cpu" else choose_device("auto")
        super().__init__(model, tokenizer, **kwargs)

    @property
    def recommender(self) -> ModelRecommender:
        return self.assistant.recommender

    def save_pretrained(self, save_directory: PathLike, **kwargs: Any) -> None:
        """The model, its card and its tokenizer. The folder changes all at once, and keeps any files of your own."""
        with pushing_if_asked(save_directory, kwargs), saving(save_directory) as staging:
            self.model.save_pretrained(staging, **kwargs)
            self.tokenizer.save_pretrained(staging)

    def _sanitize_parameters(self, **options: Any) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
        return {}, checked_keywords(options), {}

    def __call__(self, inputs: Any, *, batch_size: int | None = None, **options: Any) -> Any:
        """As `Assistant.__call__`. A torch dataset, such as `KeyDataset`, is read as a generator is."""
        size = self._batch_size if batch_size is None else batch_size
        keywords = self._forward_params | checked_keywords(options)
        return self.postprocess(self._forward(self.preprocess(inputs), batch_size=size, **keywords))

    def preprocess(self, inputs: Any) -> Any:
        if not isinstance(inputs, torch.utils.data.Dataset):
            return inputs
        rows: Any = inputs
        return iter(rows) if isinstance(rows, Iterable) else (rows[row] for row in range(len(rows)))

    def _forward(self, inputs: Any, **keywords: Any) -> Any:
        return self.assistant(inputs, **keywords)

    def postprocess(self, results: Any) -> Any:
        return results


for _kind, _model in MODELS.items():
    AutoConfig.register(_kind, _model.config_class)
    AutoModel.register(_model.config_class, _model)
    AutoTokenizer.register(_model.config_class, CRSTokenizer)
PIPELINE_REGISTRY.register_pipeline(
    TASK, ConversationalRecommendationPipeline, pt_model=AutoModel, default={"model": (str(BUNDLED_MODEL), None)}
)
# Left in place, this makes a saved pipeline carry our source and a local path, and demand trust_remote_code.
del ConversationalRecommendationPipeline._registered_impl
