"""`hybrid bundle`"""

from pathlib import Path
from typing import Annotated

import typer

from hybrid.cli.options import SystemOption
from hybrid.errors import InputError


def bundle(
    system: SystemOption = None,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="The tar file, by default NAME.tar. With --unpack, the folder."),
    ] = None,
    taxonomy_model: Annotated[
        bool, typer.Option("--taxonomy-model", help="Also pack the model that --taxonomy needs.")
    ] = False,
    verify: Annotated[Path | None, typer.Option(help="Check a bundle, packed or unpacked.")] = None,
    unpack: Annotated[Path | None, typer.Option(help="Check a bundle, and unpack it as a system.")] = None,
) -> None:
    """Pack a system with its base models, checksummed, for a machine with no network."""
    if sum(map(bool, (system or taxonomy_model, verify, unpack))) > 1 or (verify and out):
        raise InputError("Packing, --verify and --unpack are separate jobs, and --verify takes no --out.")
    from hybrid.deploy import bundle as bundles
    from hybrid.manifest import find_system

    if verify:
        print(f"{verify} is whole: {bundles.verify(verify)} files match their checksums.")
    elif unpack:
        out = out or Path("systems", unpack.stem)
        bundles.unpack(unpack, out)
        print(f"The system is in {out}, and matches its checksums.")
    else:
        folder, more = find_system(system), []
        if taxonomy_model:
            from hybrid.encoders.descriptions import MODEL

            more.append(MODEL)
        out = out or Path(f"{folder.resolve().name}.tar")
        bundles.pack(folder, out, more)
        print(
            f"Wrote {out}, {out.stat().st_size / 1e6:,.0f} MB. To unpack: hybrid bundle --unpack {out.name}"
        )
