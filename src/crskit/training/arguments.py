"""The settings of a training run."""

import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Literal

import torch
from accelerate import PartialState
from transformers import TrainingArguments

from ..checkpoint.workspace import Destination, Workspace
from ..errors import InputError
from ..models.devices import choose_device
from ..models.float_encoder import DEFAULT_TEXT_ENCODER
from ..models.registry import ARCHITECTURES

SMALL_BATCH_SIZE = 32
NOT_PART_OF_A_RUN = ("output_dir", "overwrite", "push_to_hub", "hub_model_id", "hub_private", "num_workers")
# A batch grows by that size for each multiple of both of these.
_TOKENS_PER_GROWTH, _DIALOGUES_PER_GROWTH = 10_000, 5000


def setting(default: Any, description: str) -> Any:
    """A field that `HfArgumentParser` shows with its description."""
    return field(default=default, metadata={"help": description})


def by_preset(description: str) -> Any:
    """A setting that the preset gives, unless the user does."""
    return setting(None, f"{description}. Default: the preset's")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


@dataclass
class RunArguments:
    """What the training of every model takes.

    The preset fills in the settings that were not given, once. So choose it here, and not by `dataclasses.replace`.
    """

    presets: ClassVar[dict[str, dict[str, Any]]]
    output_dir: str = setting("outputs/model", "Where the finished checkpoint goes")
    overwrite: bool = setting(False, "Replace a checkpoint that is already there")
    seed: int = 0
    epochs: int = by_preset("Most passes over the data")
    patience: int = by_preset("Stop after this many epochs without a gain on validation")
    batch_size: int | None = by_preset("Dialogues in a step, for each process")
    learning_rate: float = by_preset("Adam's learning rate")
    schedule: Literal["linear", "constant"] = by_preset("linear: the rate warms up, and then falls to zero")
    weight_decay: float = by_preset("AdamW's weight decay")
    max_grad_norm: float = by_preset("The gradient's norm is clipped to this")
    precision: Literal["auto", "fp32", "bf16"] = setting("auto", "auto: bfloat16 where the hardware has it")
    device: Literal["auto", "cpu", "cuda"] = setting("auto", "auto: a CUDA GPU if there is one")
    search_encoder: str | None = setting(None, "A sentence encoder to search with, in place of the bundled reader")
    push_to_hub: bool = False
    hub_model_id: str | None = setting(None, "Repository to push to, such as org/name")
    hub_private: bool = setting(True, "That repository must be private")
    trainer_settings: dict[str, Any] = field(
        default_factory=dict, metadata={"help": "Settings of TrainingArguments; give each as its own flag"}
    )
    preset: str = "default"

    def __post_init__(self) -> None:
        if self.preset not in self.presets:
            raise InputError(f"preset must be one of {', '.join(self.presets)}, not {self.preset!r}.")
        for name, value in (self.presets["default"] | self.presets[self.preset]).items():
            if getattr(self, name) is None:
                setattr(self, name, value)
        if any(count is not None and count < 1 for count in (self.epochs, self.batch_size, self.patience)):
            raise InputError("epochs, batch_size and patience must be at least 1.")
        if self.push_to_hub and not self.hub_model_id:
            raise InputError("push_to_hub needs hub_model_id, such as org/name.")
        if self.device not in ("auto", "cpu", "cuda"):
            raise InputError('Training takes "auto", "cpu" or "cuda". CUDA_VISIBLE_DEVICES chooses among GPUs.')
        choose_device(self.device)

    @property
    def uses_cpu(self) -> bool:
        return choose_device(self.device).type == "cpu"

    @property
    def uses_bfloat16(self) -> bool:
        return self.precision == "bf16" or (self.precision == "auto" and has_fast_bfloat16(choose_device(self.device)))

    def for_trainer(self, folder: str, **overrides: Any) -> TrainingArguments:
        settings = {
            "num_train_epochs": self.epochs,
            "per_device_train_batch_size": self.batch_size or SMALL_BATCH_SIZE,
            "learning_rate": self.learning_rate,
            "weight_decay": self.weight_decay,
            "max_grad_norm": self.max_grad_norm,
            "lr_scheduler_type": self.schedule,
            "warmup_steps": 0.05 * (self.schedule == "linear"),
            "optim": "adamw_torch_fused",
            "bf16": self.uses_bfloat16,
            "use_cpu": self.uses_cpu,
            "seed": self.seed,
            "eval_strategy": "epoch",
            "save_strategy": "epoch",
            "logging_strategy": "epoch",
            "save_total_limit": 3,
            "load_best_model_at_end": True,
            "metric_for_best_model": "loss",
            "restore_callback_states_from_checkpoint": True,
            "remove_unused_columns": False,
            "ddp_find_unused_parameters": True,
            # The buffers hold whole graphs; `CRSTrainer` aligns the few that change, once an epoch.
            "ddp_broadcast_buffers": False,
            "dataloader_pin_memory": not self.uses_cpu,
            "disable_tqdm": False,
            "report_to": "none",
        }
        own = dict(self.trainer_settings)
        # The best checkpoint can only be kept if checkpoints are saved when they are scored.
        for name in ("strategy", "steps"):
            if value := own.get(f"eval_{name}", own.get(f"save_{name}")):
                own = {f"eval_{name}": value, f"save_{name}": value} | own
        if "no" in (own.get("eval_strategy"), own.get("save_strategy")):
            own = {"load_best_model_at_end": False} | own
        if "logging_steps" in own:
            own = {"logging_strategy": "steps"} | own
        if own.get("max_steps", 0) > 0 and (share := overrides.get("num_train_epochs", self.epochs) / self.epochs) < 1:
            # A shorter stage has its share of the steps.
            own["max_steps"] = math.ceil(own["max_steps"] * share)
        try:
            arguments = TrainingArguments(folder, **settings | own | overrides)
        except (TypeError, ValueError) as error:
            raise InputError(f"transformers refuses these training settings: {error}") from error
        arguments.log_folder = Path(f"{Path(self.output_dir).resolve()}.runs", Path(folder).name)
        return arguments


class TrainingRun(Workspace):
    """The workspace of these settings and this data, in each of its `processes`."""

    def __init__(self, args: RunArguments, *data: object) -> None:
        self.args, self.processes = args, PartialState(cpu=args.uses_cpu)
        settings = {name: value for name, value in asdict(args).items() if name not in NOT_PART_OF_A_RUN}
        repo_id = args.hub_model_id if args.push_to_hub else None
        destination = Destination(args.output_dir, args.overwrite, repo_id, args.hub_private)
        super().__init__(destination, settings, self.processes.num_processes, data)


OPTIMISER: dict[str, Any] = {"patience": 2, "schedule": "linear", "weight_decay": 0.01, "max_grad_norm": 1.0}
_APCR_DEFAULT = OPTIMISER | {
    "epochs": 6,
    "learning_rate": 3e-3,
    "pretraining_epochs": 0.5,
    "generated_dialogues": 3500,
    "user_target_weight": 1.0,
    "later_target_weight": 0.1,
    "replies_per_dialogue": 3,
    "average_weights": True,
    "text_encoder": DEFAULT_TEXT_ENCODER,
}
_APCR_PAPER = {
    "epochs": 30,
    # Its batches of 128 count replies, and so many ReDial dialogues have as many.
    "batch_size": 24,
    "learning_rate": 5e-4,
    "schedule": "constant",
    "weight_decay": 0.0,
    "pretraining_epochs": 3,
    "generated_dialogues": 0,
    "user_target_weight": 0.0,
    "later_target_weight": 0.0,
    "replies_per_dialogue": 0,
    "average_weights": False,
    "text_encoder": "none",
}
_CEI_DEFAULT = OPTIMISER | {
    "epochs": 2,
    "batch_size": 64,
    "learning_rate": 5e-3,
    "weight_decay": 0.0,
    "max_grad_norm": 5.0,
    "episodes": 10_000,
    "rollout_batch_size": 64,
    "question_weight": 0.05,
}
_CEI_PAPER = {
    "epochs": 30,
    "patience": 5,
    "batch_size": 32,
    "learning_rate": 1e-4,
    "schedule": "constant",
    "rollout_batch_size": 32,
    "question_weight": 1.0,
}


@dataclass
class APCRArguments(RunArguments):
    """The settings of `train_apcr`. `python examples/train_apcr.py --help` describes each field."""

    presets: ClassVar = {"default": _APCR_DEFAULT, "paper": _APCR_PAPER}
    output_dir: str = setting("outputs/apcr", "Where the finished checkpoint goes")
    architecture: Literal["apcr", "redial", "kbrd", "kgsf", "ntrd"] = setting("apcr", "APCR, or a baseline")
    preset: Literal["default", "paper"] = setting(None, "Sizes and training; a baseline has the paper's by default")
    pretraining_epochs: float = by_preset("Passes of mutual-information pretraining")
    generated_dialogues: int = by_preset("Request dialogues to generate from the catalogue and mix in")
    specificity: float = setting(0.5, "How strongly generated tastes follow rare facts, and not common ones")
    user_target_weight: float = by_preset("Weight of the items that users name, as further targets")
    later_target_weight: float = by_preset("Weight of the items of later turns, as further targets")
    replies_per_dialogue: int = by_preset("Replies of a dialogue that a step trains the decoder on; 0 for all")
    max_hours: float | None = setting(None, "Stop after this long, and keep the best weights so far")
    average_weights: bool = by_preset("Use the mean of the last three checkpoints, if it validates better")
    text_encoder: str = by_preset('Sentence encoder for the text vectors, or "none"')
    min_fact_items: int = setting(2, "A fact gets a token if at least this many items hold it")
    wordings: str | None = setting(None, "A JSON file of wordings for the generated dialogues")
    start_from: str | None = setting(None, 'A checkpoint to fine-tune, or "bundled", in place of a new model')
    reduce: bool = setting(False, "Fold graphs and facts into token vectors, and keep only ids and titles")

    def __post_init__(self) -> None:
        if self.architecture not in ARCHITECTURES:
            raise InputError(f"architecture must be one of {', '.join(ARCHITECTURES)}, not {self.architecture!r}.")
        self.preset = self.preset or ("default" if self.architecture == "apcr" else "paper")
        super().__post_init__()

    def batch_size_for(self, num_tokens: int, num_dialogues: int) -> int:
        """A step updates every token's vector, so more steps over more tokens would cost their product."""
        growth = min(num_tokens / _TOKENS_PER_GROWTH, num_dialogues / _DIALOGUES_PER_GROWTH)
        return self.batch_size or SMALL_BATCH_SIZE * max(round(growth), 1)


@dataclass
class CEIArguments(RunArguments):
    """The settings of `train_cei`. `python examples/train_cei.py --help` describes each field."""

    presets: ClassVar = {"default": _CEI_DEFAULT, "paper": _CEI_PAPER, "seq2seq": {"episodes": 0}}
    output_dir: str = setting("outputs/cei", "Where the finished checkpoint goes")
    preset: Literal["default", "paper", "seq2seq"] = setting("default", "Sizes and training, or the Seq2seq baseline")
    num_workers: int = setting(2, "Processes that generate dialogues")
    wordings: str | None = setting(None, "A JSON file of wordings for the generated dialogues")
    episodes: int = by_preset("Episodes of reinforcement learning; 0 skips the stage")
    rollout_batch_size: int = by_preset("Episodes in a step, for each process")
    reinforce_learning_rate: float = 0.01
    discount: float = 0.99
    question_weight: float = by_preset("Weight of a question's BLEU in the controller's return")
    entropy_weight: float = 0.01
    reinforce_seeds: int = setting(1, "Runs of the reinforcement stage to compare; the first is kept")
    seq2seq_epochs: int = setting(0, "Also train the Seq2seq baseline for the report, for this many epochs")
