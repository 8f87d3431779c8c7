"""Install conda-forge's packages without a conda tool: environment.py PREFIX (FILE.yml | SPEC...).

It needs py-rattler and PyYAML. What was asked for earlier stays in the prefix.
"""

import asyncio
import subprocess
import sys
from pathlib import Path

import rattler
import yaml


async def install(prefix: Path, specs: list[str]) -> None:
    present = [rattler.PrefixRecord.from_path(path) for path in prefix.glob("conda-meta/*.json")]
    history = prefix / "requested.txt"
    earlier = (
        history.read_text().splitlines() if history.exists() else [each.name.normalized for each in present]
    )
    specs = [*earlier, *specs]
    records = await rattler.solve(
        ["conda-forge"], specs, locked_packages=present, virtual_packages=rattler.VirtualPackage.detect()
    )
    print(f"dev: installing {len(records) - len(present)} packages", file=sys.stderr, flush=True)
    await rattler.install(records, prefix, execute_link_scripts=True)
    history.write_text("\n".join(specs))


def main(prefix: str, *given: str) -> None:
    listed = (
        yaml.safe_load(Path(given[0]).read_text())["dependencies"] if given[0].endswith(".yml") else given
    )
    asyncio.run(install(Path(prefix), [each for each in listed if isinstance(each, str)]))
    for each in listed:
        if isinstance(each, dict):
            pip = [f"{prefix}/bin/python", "-I", "-m", "pip", "install", "--root-user-action=ignore"]
            subprocess.run([*pip, *each["pip"]], check=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
