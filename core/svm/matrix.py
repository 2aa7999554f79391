"""The solver's operations on its matrix, which is dense columns or an `ImplicitMatrix`.

numba picks by the type while it compiles, so one algorithm serves both at no cost.
"""

from typing import Any

from churnsift.core.svm import implicit, linear
from churnsift.core.svm.compiled import by_matrix

Matrix = Any  # Floats, or an ImplicitMatrix

add_product = by_matrix(linear.add_product, implicit.add_product)
add_transposed = by_matrix(linear.add_transposed, implicit.add_transposed)
add_outer_products = by_matrix(linear.add_outer_products, implicit.add_outer_products)
take_rows = by_matrix(linear.take_rows, implicit.take_rows)
