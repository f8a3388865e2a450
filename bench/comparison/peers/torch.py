from collections.abc import Callable

import torch

from ..scoring import LIST_LENGTH, Array, Sparse

BATCH_SCORES = 1 << 28


def lister(users: Array, items: Array, seen: Sparse, threads: int) -> Callable[[], object]:
    """As in topick, users are copied to the card and lists back. Items seen stay in the lists."""
    torch.set_float32_matmul_precision("high")  # allows TF32
    catalogue = torch.from_numpy(items).cuda()

    def search() -> object:
        batches = torch.from_numpy(users).cuda().split(max(1, BATCH_SCORES // len(items)))
        lists = [torch.topk(batch @ catalogue.T, LIST_LENGTH) for batch in batches]
        return [(scores.cpu(), ids.cpu()) for scores, ids in lists]

    return search
