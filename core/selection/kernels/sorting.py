"""Sorting without allocating."""

from churnsift.core.base.arrays import Floats, Ints
from churnsift.core.svm.compiled import kernel

BUCKETS = 256


@kernel
def sort_by(keys: Floats, order: Ints, n: int) -> None:
    """Sort order[:n] by ascending key. `order` needs room for 2n + BUCKETS numbers.

    Four radix passes on scaled keys leave insertion sort next to nothing to do.
    """
    items = order[:n]
    if n > 48:
        low = high = keys[items[0]]
        for i in range(n):
            low, high = min(low, keys[items[i]]), max(high, keys[items[i]])
        scale = (BUCKETS**4 - 1) / (high - low) if high - low > 1e-200 else 0.0
        source, out, starts = items, order[n : 2 * n], order[2 * n : 2 * n + BUCKETS]
        for shift in range(0, 32, 8):
            for bucket in range(BUCKETS):
                starts[bucket] = 0
            for i in range(n):
                starts[(int((keys[source[i]] - low) * scale) >> shift) & 255] += 1
            total = 0
            for bucket in range(BUCKETS):
                starts[bucket], total = total, total + starts[bucket]
            for i in range(n):
                bucket = (int((keys[source[i]] - low) * scale) >> shift) & 255
                out[starts[bucket]] = source[i]
                starts[bucket] += 1
            source, out = out, source
    for i in range(1, n):
        item, k = items[i], i
        # Keys that differ by rounding alone stay put, or a large tie would take quadratic time.
        limit = keys[item] + (1e-10 * abs(keys[item]) if n > 48 else 0.0)
        while k > 0 and keys[items[k - 1]] > limit:
            items[k] = items[k - 1]
            k -= 1
        items[k] = item
