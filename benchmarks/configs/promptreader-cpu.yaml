# PromptReader sized for a CPU: LoRA on the upper eight layers, batches of about five sentences.
voters:
  - kind: promptreader
    model: google-bert/bert-base-uncased
    parsers: {eng: en_core_web_sm}
    blanks: false
    schedule: {epochs: 7, batch_tokens: 100, learning_rate: 6.0e-4, head_learning_rate: 1.0e-3, warmup: 0.1, lora_rank: 16, frozen_layers: 4}
ensemble: equal
