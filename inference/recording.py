"""CUDA graphs. On a GPU, launching small kernels one by one takes longer than running them."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def record(work: Callable[[], None], device: torch.device) -> Callable[[], None]:
    """Off CUDA there is nothing to record, and the same fixed-shape work runs as it is."""
    if device.type != "cuda":
        return work
    with torch.cuda.device(device):
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            work()  # Libraries allocate their workspaces on first use, which a recording cannot hold.
            graph.capture_begin()
            try:
                work()
            finally:
                graph.capture_end()
        torch.cuda.current_stream().wait_stream(stream)
    return graph.replay


class Replayed:
    """Records a function for a batch of one. A larger batch keeps the GPU busy by itself.

    The next call overwrites what this one returned.
    """

    def __init__(self, function: Callable[[Tensor], Any]) -> None:
        self._function = function
        self._replay: Callable[[], None] | None = None

    def _run(self, inputs: Tensor) -> None:
        self._outputs = self._function(inputs)

    def __call__(self, inputs: Tensor) -> Any:
        if len(inputs) > 1:
            return self._function(inputs)
        if self._replay is None:
            self._inputs = inputs.clone()
            self._replay = record(functools.partial(self._run, self._inputs), inputs.device)
        self._inputs.copy_(inputs)
        self._replay()
        return self._outputs
