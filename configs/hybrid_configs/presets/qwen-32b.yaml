# For an 80 GB GPU. docs/configs.md works the memory out.
extends: qwen-8b
gpu_gb: 74
llm:
  model: Qwen/Qwen3-32B
  context: 16384
  gpu_memory: 0.88
