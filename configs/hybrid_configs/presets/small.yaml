# The whole LLM pipeline on a stand-in model, sized for two CPU cores. It is for trying things, not for accuracy.
llm:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  context: 4096
retries: 1
voters:
  - kind: extractor
    demonstrations: 1
    schedule: {epochs: 4, learning_rate: 9.0e-4, lora_rank: 32, batch_tokens: 1280}
    # This model's vocabulary is English: other text takes about three times the tokens.
    epochs_by_language: {jpn: 1, rus: 1, tat: 1, ukr: 1, zho: 1}
  - kind: prompted
    demonstrations: 3
ensemble: weighted
early_stop: true
held_out: 60
rules: {sentences: 100, per_kind: 1}
