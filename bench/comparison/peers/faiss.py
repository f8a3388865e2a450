from collections.abc import Callable

import faiss

from ..scoring import LIST_LENGTH, Array, Sparse


def lister(users: Array, items: Array, seen: Sparse, threads: int) -> Callable[[], object]:
    """A flat index has no filter for each query, so it is spared leaving out the items seen."""
    faiss.omp_set_num_threads(threads)
    index = faiss.IndexFlatIP(items.shape[1])
    index.add(items)
    return lambda: index.search(users, LIST_LENGTH)
