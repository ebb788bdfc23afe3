# For a 24 GB GPU. docs/configs.md works the memory out.
gpu_gb: 22
joint: true
llm:
  model: Qwen/Qwen3-8B
  context: 12288
  quantization: fp8
  gpu_memory: 0.8
voters:
  - kind: reader
    model: FacebookAI/xlm-roberta-large
    revision: c23d21b0620b635a76227c604d44e43a9f0ee389
    size: 512
    respell: true
    schedule: {epochs: 8, min_steps: 600, lora_rank: 0, learning_rate: 2.0e-5, max_grad_norm: 5}
  - kind: extractor
    demonstrations: 3
    schedule: {epochs: 2, min_steps: 200, learning_rate: 2.0e-4, lora_rank: 32, batch_tokens: 4096, accumulate: 2}
  - kind: prompted
    demonstrations: 50
    compact: true
cascade: reader
edits: true
rules: {sentences: 500, per_kind: 3}
