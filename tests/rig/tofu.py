"""OpenTofu, its providers and tflint from conda-forge, working on a copy of infra/."""

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rig.conda import CHECKOUT, tool

PACKAGES = (
    "opentofu=1.11.5",
    "terraform-provider-archive=2.8.0",
    "terraform-provider-aws=6.46.0",
    "tflint=0.62.1",
)

# A user's own state and settings must never reach a test.
PRIVATE = shutil.ignore_patterns(".terraform*", "*.tfstate*", "*.tfvars*", "*override.tf", "backend.tf")


class Tofu:
    """Runs commands in `folder` of a fresh copy of infra/ under `scratch`."""

    def __init__(self, scratch: Path, folder: str = ".", env: Mapping[str, str] | None = None) -> None:
        tools = tool("tofu", *PACKAGES)
        self.directory = shutil.copytree(CHECKOUT / "infra", scratch / "infra", ignore=PRIVATE) / folder

        # conda files the providers under Terraform's registry, and OpenTofu looks under its own.
        mirror = scratch / "mirror"
        for provider in (tools / "plugins").glob("*/hashicorp/*/*/*/terraform-provider-*"):
            link = mirror.joinpath("registry.opentofu.org", *provider.parts[-5:])
            link.parent.mkdir(parents=True)
            link.symlink_to(provider)
        settings = scratch / "tofurc"
        settings.write_text(f'provider_installation {{\n filesystem_mirror {{ path = "{mirror}" }}\n}}\n')

        self.env = {
            "PATH": f"{tools / 'bin'}{os.pathsep}{os.defpath}",
            "HOME": str(scratch),
            "TF_CLI_CONFIG_FILE": str(settings),
            "TF_CLI_ARGS": "-no-color",
            "TF_INPUT": "false",
            "CHECKPOINT_DISABLE": "1",
            "TFLINT_DISABLE_VERSION_CHECK": "1",
            "AWS_EC2_METADATA_DISABLED": "true",
            **(env or {}),
        }

    def run(self, *command: str, typed: str = "") -> str:
        done = subprocess.run(
            command,
            input=typed,
            cwd=self.directory,
            env=self.env,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout[-6000:]}\n{done.stderr}")
        return done.stdout

    def evaluate(self, expression: str, *options: str) -> str:
        """What the console prints for an expression."""
        return self.run("tofu", "console", *options, typed=expression)

    def plan(self, *options: str) -> list[dict[str, Any]]:
        """The resources that an apply would change."""
        self.run("tofu", "plan", "-out=plan", *options)
        changes = json.loads(self.run("tofu", "show", "-json", "plan"))["resource_changes"]
        return [change for change in changes if change["change"]["actions"] != ["no-op"]]
