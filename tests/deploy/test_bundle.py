import io
import json
import shutil
import subprocess
import tarfile

import pytest

import hybrid
from hybrid.deploy.bundle import pack, unpack, verify
from hybrid.errors import InputError
from hybrid_serving.engine import EngineError
from tests.api.support import KNOWN

WEIGHTS = "voters/reader/weights.safetensors"


@pytest.fixture
def system(reader_system, tmp_path):
    """A system whose base model, at tmp_path/base, is its alone, and holds a pickle."""
    folder = shutil.copytree(reader_system, tmp_path / "trained")
    manifest = json.loads((folder / "system.json").read_bytes())
    reader = manifest["config"]["voters"][0]
    reader["model"] = str(shutil.copytree(reader["model"], tmp_path / "base"))
    (tmp_path / "base" / "pytorch_model.bin").write_bytes(b"not to be trusted")
    (folder / "system.json").write_text(json.dumps(manifest))
    return folder


@pytest.fixture
def bundle(system, tmp_path):
    pack(system, tmp_path / "bundle.tar")
    return tmp_path / "bundle.tar"


def test_a_bundle_needs_nothing_that_it_left_behind(system, tmp_path, hybrid_command):
    expected = hybrid.load(system).predict([KNOWN])
    assert hybrid_command("bundle", "--system", system, cwd=tmp_path).returncode == 0
    shutil.rmtree(system)
    shutil.rmtree(tmp_path / "base")
    assert hybrid_command("bundle", "--unpack", "trained.tar", cwd=tmp_path).returncode == 0
    moved = tmp_path / "systems" / "trained"
    assert hybrid.load(moved).predict([KNOWN]) == expected
    assert not list(moved.rglob("*.bin"))
    pack(moved, tmp_path / "again.tar")
    assert (tmp_path / "again.tar").read_bytes() == (tmp_path / "trained.tar").read_bytes()


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="sha256sum is not on PATH")
def test_tar_and_sha256sum_do_as_well(bundle, tmp_path):
    subprocess.run(["tar", "-xf", bundle], cwd=tmp_path, check=True)
    checked = subprocess.check_output(["sha256sum", "-c", "SHA256SUMS"], cwd=tmp_path / "system")
    assert checked.count(b": OK") == verify(bundle) == verify(tmp_path / "system")


def flipped(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        at = tar.getmember(f"system/{WEIGHTS}").offset_data + 1000
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


def cut_between_files(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as tar:
        return content[: tar.getmembers()[-1].offset]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (flipped, f"{WEIGHTS} has changed"),
        (cut_between_files, "models/base/.* is missing"),
        (lambda content: content[: len(content) // 2], "cut short"),
        (lambda content: b"", "cut short, or is not a bundle"),
    ],
)
def test_damage_is_named_and_nothing_is_unpacked(bundle, tmp_path, damage, message):
    bundle.write_bytes(damage(bundle.read_bytes()))
    with pytest.raises(InputError, match=message):
        verify(bundle)
    with pytest.raises(InputError, match=message):
        unpack(bundle, tmp_path / "node" / "system")
    assert list((tmp_path / "node").iterdir()) == []


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("system/../../outside", tarfile.REGTYPE, "did not write this"),
        ("{tmp}/outside", tarfile.REGTYPE, "did not write this"),
        ("system/link", tarfile.SYMTYPE, "did not write this"),
        ("system/link", tarfile.LNKTYPE, "did not write this"),
        ("system/unlisted.py", tarfile.REGTYPE, r"unlisted\.py was added"),
    ],
)
def test_a_member_that_was_not_packed_is_refused(bundle, tmp_path, name, kind, message):
    member = tarfile.TarInfo(name.format(tmp=tmp_path))
    member.type, member.linkname = kind, "system/system.json"
    with tarfile.open(bundle, "a") as tar:
        tar.addfile(member, io.BytesIO())
    with pytest.raises(InputError, match=message):
        unpack(bundle, tmp_path / "node" / "system")
    assert not list(tmp_path.rglob("outside"))
    assert list((tmp_path / "node").iterdir()) == []


def test_nothing_is_overwritten(system, bundle):
    with pytest.raises(InputError, match="exists already"):
        pack(system, bundle)
    with pytest.raises(InputError, match="exists already"):
        unpack(bundle, system)


def test_a_missing_model_is_named_and_leaves_no_file(system, tmp_path):
    shutil.rmtree(tmp_path / "base")
    with pytest.raises(EngineError, match=str(tmp_path / "base")):
        pack(system, tmp_path / "out" / "bundle.tar")
    assert list((tmp_path / "out").iterdir()) == []


def test_two_models_cannot_share_a_folder(system, tmp_path):
    other = shutil.copytree(tmp_path / "base", tmp_path / "other" / "base")
    with pytest.raises(InputError, match="both be packed as models/base"):
        pack(system, tmp_path / "bundle.tar", [str(other)])
