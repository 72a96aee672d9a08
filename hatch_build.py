"""Compile java/ into the package's jar. Hatchling calls this for every wheel; it also runs as a script."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).resolve().parent
JAR = ROOT / "preabridge" / "engines" / "preabridge.jar"


def build_jar() -> None:
    javac = shutil.which("javac")
    if javac is None:
        raise SystemExit("Building preabridge needs javac, from a JDK 17 or later. A built wheel needs no Java.")
    sources = sorted(str(path) for path in (ROOT / "java").rglob("*.java"))
    with tempfile.TemporaryDirectory(dir=ROOT, prefix=".build-") as scratch:
        classes = Path(scratch, "classes")
        subprocess.run([javac, "--release", "17", "-encoding", "UTF-8", "-d", classes, *sources], check=True)
        # Moved into place whole, as a running JVM may hold the old jar open.
        Path(shutil.make_archive(str(classes), "zip", classes)).replace(JAR)


class JavaHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_jar()


if __name__ == "__main__":
    build_jar()
