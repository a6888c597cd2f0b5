"""The command, with Accelerate made to use FSDP on CPUs, as it does only on GPUs. It is run under torchrun."""

import sys

from accelerate import DistributedType, PartialState
from accelerate.state import AcceleratorState

from maskwright.cli import main
from maskwright.train import processes

stock = AcceleratorState.__init__


def sharding(self, *arguments, fsdp_plugin=None, **options):
    stock(self, *arguments, fsdp_plugin=fsdp_plugin, **options)
    if fsdp_plugin:
        self.distributed_type = PartialState._shared_state["distributed_type"] = DistributedType.FSDP
        self.fsdp_plugin = fsdp_plugin


if __name__ == "__main__":
    AcceleratorState.__init__, processes.can_shard = sharding, lambda device: True
    sys.exit(main())
