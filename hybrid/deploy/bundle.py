"""A system and its base models in one tar file, checksummed, for a machine with no network."""

import hashlib
import io
import logging
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from hybrid.errors import InputError
from hybrid.manifest import MODELS, local_model, model_folder_name, read_manifest
from hybrid_serving.models import locate

log = logging.getLogger(__name__)

TOP, SUMS = "system", "SHA256SUMS"
# A model's folder may also hold pickles, code, and the same weights for other frameworks.
_MODEL_FILES = ("*.json", "*.safetensors", "*.jinja", "*.txt", "*.model", "README.md", "LICENSE*")
_COPY_AGAIN = "Copy the bundle again."


def pack(system: Path, out: Path, more_models: Iterable[str] = ()) -> None:
    manifest = read_manifest(system)
    files = {
        name: path for name, path in _files(system).items() if name.partition("/")[0] not in (MODELS, SUMS)
    }
    with _drafted(out) as draft, tarfile.open(draft, "w") as tar:
        files |= _model_files(system, [*manifest.config.models(), *((model, None) for model in more_models)])
        sums = "".join(f"{_sha256(path)}  {name}\n" for name, path in files.items()).encode()
        tar.addfile(_member(SUMS, len(sums)), io.BytesIO(sums))
        for name, path in files.items():
            with path.open("rb") as file:
                tar.addfile(_member(name, path.stat().st_size), file)
    if manifest.research_only:
        log.info("This system was trained on research-only data, and its terms go with the bundle.")


def unpack(bundle: Path, out: Path) -> None:
    """`out` appears only once every file has been written and has passed its checksum."""
    with _drafted(out) as draft, _opened(bundle) as (tar, members):
        for name, member in members.items():
            # Only the content is taken from the archive: no owner, mode or time.
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            tar.makefile(member, draft / name)
        _verify_folder(draft, bundle)


def verify(bundle: Path) -> int:
    """The number of files in a bundle, packed or unpacked, if they are exactly those that were packed."""
    if bundle.is_dir():
        return _verify_folder(bundle, bundle)
    with _opened(bundle) as (tar, members):
        found, listing = {}, b""
        for name, member in members.items():
            file = tar.extractfile(member)
            assert isinstance(file, io.BufferedReader)
            if name == SUMS:
                listing = file.read()
            else:
                found[name] = hashlib.file_digest(file, "sha256").hexdigest()
    return _compare(found, listing, bundle)


def _files(folder: Path) -> dict[str, Path]:
    return {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*")) if path.is_file()}


def _model_files(system: Path, models: list[tuple[str, str | None]]) -> dict[str, Path]:
    folders: dict[str, Path] = {}
    for model, revision in models:
        name, folder = model_folder_name(model), locate(local_model(model, system) or model, revision)
        if folders.setdefault(name, folder) != folder:
            raise InputError(f"{folders[name]} and {folder} would both be packed as {MODELS}/{name}.", system)
    return {
        f"{MODELS}/{name}/{path.name}": path
        for name, folder in folders.items()
        for path in sorted(folder.iterdir())
        if path.is_file() and any(map(path.match, _MODEL_FILES))
    }


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _member(name: str, size: int) -> tarfile.TarInfo:
    """With no owner and no time, the same system always packs to the same bytes."""
    member = tarfile.TarInfo(f"{TOP}/{name}")
    member.size = size
    return member


@contextmanager
def _drafted(out: Path) -> Iterator[Path]:
    if out.exists():
        raise InputError("this exists already. Remove it, or choose another --out.", out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f".{out.name}.", dir=out.parent) as work:
        yield Path(work, "draft")
        Path(work, "draft").rename(out)


@contextmanager
def _opened(bundle: Path) -> Iterator[tuple[tarfile.TarFile, dict[str, tarfile.TarInfo]]]:
    """Refuses anything but plain files under the top folder: no links, devices or ways out of it."""
    if not bundle.is_file():
        raise InputError("there is no such file.", bundle)
    try:
        with tarfile.open(bundle, "r:") as tar:
            members = {}
            for member in tar:
                parts = PurePosixPath(member.name).parts
                inside = len(parts) > 1 and parts[0] == TOP and ".." not in parts and "\\" not in member.name
                if not inside or member.type != tarfile.REGTYPE:
                    raise InputError(f"`hybrid bundle` did not write this: it holds {member.name!r}.", bundle)
                members["/".join(parts[1:])] = member
            yield tar, members
    except tarfile.TarError:
        raise InputError(f"this is cut short, or is not a bundle. {_COPY_AGAIN}", bundle) from None


def _verify_folder(folder: Path, shown: Path) -> int:
    files = _files(folder)
    listing = files.pop(SUMS).read_bytes() if SUMS in files else b""
    return _compare({name: _sha256(path) for name, path in files.items()}, listing, shown)


def _compare(found: dict[str, str], listing: bytes, shown: Path) -> int:
    if not listing:
        raise InputError(f"this is not a bundle: it has no {SUMS}. `hybrid bundle` writes one.", shown)
    listed = {line[66:]: line[:64] for line in listing.decode(errors="replace").splitlines()}
    faults = [
        f"{name} {'is missing' if name not in found else 'has changed' if name in listed else 'was added'}"
        for name in sorted(found | listed)
        if found.get(name) != listed.get(name)
    ]
    if faults:
        more = f", and {len(faults) - 5} more" if len(faults) > 5 else ""
        raise InputError(f"{', '.join(faults[:5])}{more}. {_COPY_AGAIN}", shown)
    return len(found)
