"""The `[models]` table of config.toml."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from deadpan.inference.types import FEATURES, Feature

SHIPPED_WEIGHTS = Path(__file__).parent / "weights"


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelSettings(Table):
    device: str = Field(default="auto", pattern=r"^(auto|cpu|mps|cuda(:\d+)?)$")
    quantise: bool = True
    candidates: int = Field(default=16, ge=1, le=64)
    queue_size: int = Field(default=16, ge=1)
    timeout_seconds: float = Field(default=60, gt=0)
    weights: str = ""
    server_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    features: list[Feature] = Field(default_factory=lambda: list(FEATURES))
    writer_url: str = Field(default="", pattern=r"^(https?://\S+)?$")
    writer_model: str = ""
    embedder: str = "google/siglip2-base-patch16-224"
    describer: str = "HuggingFaceTB/SmolVLM-500M-Instruct"
    writer: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    toxicity: str = "unitary/toxic-bert"
    dialogue: str = "FacebookAI/xlm-roberta-base"

    def weights_file(self, name: str) -> Path:
        """A file in the operator's folder replaces the shipped one of that name."""
        own = Path(self.weights).expanduser() / f"{name}.safetensors"
        return own if self.weights and own.exists() else SHIPPED_WEIGHTS / own.name
