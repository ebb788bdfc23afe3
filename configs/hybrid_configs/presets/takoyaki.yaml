# Yamada, Takase and Kohita's pipeline on a local model: nothing is trained, and every voter counts the same.
gpu_gb: 22
llm:
  model: Qwen/Qwen3-8B
  context: 12288
  quantization: fp8
  gpu_memory: 0.9
voters:
  - kind: prompted
    demonstrations: 50
ensemble: equal
rules: {sentences: 10000, per_kind: 6}
