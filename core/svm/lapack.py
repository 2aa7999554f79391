"""The BLAS and LAPACK routines that kernels call, from SciPy's copy of them.

They are linked by name, since numba cannot cache a kernel that holds an address. Fortran takes
every argument by reference, so callers lend `args`, an array of ARGUMENTS integers.
"""

from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.extending import get_cython_function_address
from numpy.typing import NDArray

from churnsift.core.base.arrays import Floats
from churnsift.core.svm.compiled import kernel

ARGUMENTS = 8
_ZERO_AND_ONE = np.array([0.0, 1.0])
_PLAIN, _TRANSPOSED, _UPPER = b"NTU"


def _link(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvmlite.binding.add_symbol(f"churnsift_{name}", address)
    signature = numba.types.void(*[numba.types.uintp] * arguments)
    return numba.types.ExternalFunction(f"churnsift_{name}", signature)


_dgemm, _dposv = _link("blas", "dgemm", 13), _link("lapack", "dposv", 8)


@kernel
def _at(array: NDArray[Any]) -> int:
    """The address of an array's first element."""
    return array.ctypes.data


@kernel
def multiply(
    left: Floats, transpose: bool, right: Floats, add: bool, out: Floats, args: NDArray[np.int32]
) -> None:
    """Write left · right, or leftᵀ · right, to `out`, or `add` it.

    Each may be a block of a larger matrix.
    """
    args[0], args[1] = _PLAIN, _TRANSPOSED if transpose else _PLAIN
    args[2], args[3], args[4] = out.shape[1], out.shape[0], right.shape[0]
    args[5], args[6], args[7] = right.strides[0] // 8, left.strides[0] // 8, out.strides[0] // 8
    # Fortran sees each matrix transposed, so the factors change places.
    _dgemm(
        _at(args), _at(args[1:]), _at(args[2:]), _at(args[3:]), _at(args[4:]),
        _at(_ZERO_AND_ONE[1:]), _at(right), _at(args[5:]), _at(left), _at(args[6:]),
        _at(_ZERO_AND_ONE[int(add) :]), _at(out), _at(args[7:]),
    )  # fmt: skip


@kernel
def solve_positive(h: Floats, x: Floats, args: NDArray[np.int32]) -> bool:
    """Overwrite x with H⁻¹x, from the lower triangle of H. False if a pivot is not positive."""
    args[0], args[1], args[2], args[3] = _UPPER, len(x), 1, h.strides[0] // 8
    _dposv(
        _at(args), _at(args[1:]), _at(args[2:]), _at(h), _at(args[3:]),
        _at(x), _at(args[1:]), _at(args[4:]),
    )  # fmt: skip
    return bool(args[4] == 0)
