"""YAML files that users read and edit, as typed values."""

from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from hybrid.errors import InputError

Model = TypeVar("Model", bound=BaseModel)


def load_yaml(path: Path) -> Any:
    try:
        return yaml.safe_load(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.", path) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"this is not valid YAML: {error.problem}.", path, line) from None
    except yaml.YAMLError:
        raise InputError("this is not UTF-8 text. Save it as UTF-8.", path) from None


def validated(content: Any, model: type[Model], path: Path | str) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        faults = [
            f"{'.'.join(map(str, fault['loc'])) or 'the file'}: {fault['msg']}" for fault in error.errors()
        ]
        raise InputError("; ".join(faults[:5]), path) from None


def read_yaml(path: Path, model: type[Model]) -> Model:
    return validated(load_yaml(path), model, path)


def write_yaml(path: Path, value: BaseModel) -> None:
    text = yaml.safe_dump(value.model_dump(mode="json"), allow_unicode=True, sort_keys=False, width=110)
    path.write_text(text, encoding="utf-8")
