"""Which model to serve, and how."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, field_validator, model_validator


class EngineSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    model: str = Field(min_length=1, description="A model's name on the hub, or its folder.")
    revision: str | None = None
    context: int = Field(default=8192, ge=128, description="Lowered to the model's own limit.")
    engine: Literal["auto", "server", "offline", "transformers"] = "auto"
    url: str | None = Field(default=None, description="Your own vLLM. Its key is VLLM_API_KEY.")
    served_as: str | None = Field(
        default=None, description="The model's name on that server, if not `model`."
    )
    quantization: str | None = Field(default=None, description="One of vLLM's methods, such as fp8.")
    gpu_memory: float = Field(default=0.8, gt=0, le=1, description="The rest is left for an encoder.")
    tensor_parallel: int = Field(default=1, ge=1)
    data_parallel: int = Field(default=1, ge=1)
    eager: bool = Field(default=False, description="vLLM starts sooner and runs slower, uncompiled.")
    concurrency: int = Field(default=64, ge=1, description="Requests in progress at once.")
    timeout: float = Field(default=300, gt=0, description="Seconds that a server may take over a reply.")
    start_timeout: float = Field(default=1800, gt=0, description="Seconds that vLLM may take to start.")

    @field_validator("url")
    @classmethod
    def _http(cls, url: str | None) -> str | None:
        return None if url is None else str(HttpUrl(url)).rstrip("/")

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.url and self.engine in ("offline", "transformers"):
            raise ValueError(f"url is for a server, but engine is {self.engine}: remove one of them")
        if self.data_parallel > 1 and self.engine == "offline":
            raise ValueError("data_parallel needs a server: set engine to server or auto")
        return self
