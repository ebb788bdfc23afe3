"""`hybrid doctor`'s checks, in order. None of them goes online."""

from collections.abc import Iterator

from hybrid.deploy import machine
from hybrid.deploy.finding import Finding


def examine(system: str | None) -> Iterator[Finding]:
    yield from machine.versions()
    yield from machine.room()
    try:
        yield machine.dictionary()
        gpu, gpu_gb = machine.graphics()
        # Imported last, so that a broken package is reported after all that can be said without it.
        from hybrid.deploy import readiness
    except (ImportError, OSError, RuntimeError) as error:
        remedy = "Install it again; PyTorch's build must suit the machine's driver."
        yield Finding("Packages", "problem", f"A package does not work: {error}. {remedy}")
        return
    yield gpu
    yield from readiness.preset_findings(gpu_gb)
    yield from readiness.system_findings(system, gpu_gb)
