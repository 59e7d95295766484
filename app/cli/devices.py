"""opmatrix devices"""

import sys
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from opmatrix.cli.common import Status, add_options, print_json
from opmatrix.runtime.devices import list_devices
from opmatrix.runtime.engine import Engine
from opmatrix.runtime.errors import NoDeviceError


def add_arguments(parser: ArgumentParser) -> None:
    add_options(parser, "device", "json")


def run(arguments: Namespace) -> Status:
    devices, chosen = list_devices(), None
    try:
        chosen = Engine(arguments.device).info.id
    except NoDeviceError as error:
        print(f"opmatrix devices: {error}", file=sys.stderr)
    if arguments.json:
        print_json({"chosen": chosen, "devices": [asdict(each) | {"chosen": each.id == chosen} for each in devices]})
    else:
        for each in devices:
            details = f"{each.kind}, {each.memory_bytes / 2**30:.1f} GiB, {each.platform}, driver {each.driver}"
            print(f"{each.id}  {each.name} ({details}){'  <- chosen' if each.id == chosen else ''}")
    return Status.of(chosen is not None)
