"""Where the shipped presets, taxonomies and prompt templates lie."""

from pathlib import Path

PRESETS = Path(__file__).parent / "presets"
PROMPTS = Path(__file__).parent / "prompts"
TAXONOMIES = Path(__file__).parent / "taxonomies"
