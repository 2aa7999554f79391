"""A column of strings as its distinct values, so that each is examined once."""

import unicodedata
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from churnsift.core.base.arrays import Flags, Floats, Ints
from churnsift.core.schema.names import category_key, plain


@dataclass(frozen=True)
class DistinctCells:
    """A dictionary-encoded column of strings."""

    codes: np.ndarray  # for each row, the position of its value in the arrays below
    typed: pa.Array  # as typed in the file
    values: pa.Array  # trimmed
    lowered: pa.Array
    counts: Ints  # how many rows have each value

    @classmethod
    def of(cls, column: pa.Array) -> "DistinctCells":
        """Encode a column of strings. A null counts as the empty string."""
        encoded = (column.fill_null("") if column.null_count else column).dictionary_encode()
        codes, typed = encoded.indices.to_numpy(), encoded.dictionary
        values = pc.utf8_trim_whitespace(typed)
        counts = np.bincount(codes, minlength=len(typed))
        return cls(codes, typed, values, pc.utf8_lower(values), counts)

    def among(self, spellings: Set[str]) -> Flags:
        """For each distinct value, whether it is one of these lower-case spellings."""
        wanted = pa.array(list(spellings), self.lowered.type)
        return pc.is_in(self.lowered, wanted).to_numpy(zero_copy_only=False)

    def respelt(self, spellings: Mapping[str, str]) -> "DistinctCells":
        """A copy with values replaced by `spellings`, whose keys are in lower case."""
        kind = self.values.type
        at = pc.index_in(self.lowered, pa.array(list(spellings), kind))
        values = pc.coalesce(pa.array(list(spellings.values()), kind).take(at), self.values)
        return replace(self, values=values, lowered=pc.utf8_lower(values))

    def spread(self, parsed: np.ndarray, filled: Flags) -> np.ndarray:
        """Expand values that were parsed once for each distinct cell to one for each row.

        `parsed` has a number or date for each distinct cell that is `filled`. Other rows get a
        blank.
        """
        whole = np.full(len(filled), "NaT" if parsed.dtype.kind == "M" else np.nan, parsed.dtype)
        whole[filled] = parsed
        return whole[self.codes]

    def as_category(self, blank: Flags, fold: bool) -> tuple[pd.Categorical, dict[str, str]]:
        """The column as a categorical, and a map from each merged spelling to its replacement.

        `blank` marks the distinct values that mean no value. With `fold`, values that differ only
        in case or spacing merge under the commonest spelling.
        """
        texts = [unicodedata.normalize("NFC", text) for text in self.values.to_pylist()]
        spelling: dict[str, str] = {}
        level_of: dict[int, str] = {}
        for i in np.argsort(-self.counts, kind="stable").tolist():
            if not blank[i]:
                key = category_key(texts[i]) if fold else texts[i]
                level_of[i] = spelling.setdefault(key, texts[i])
        dtype, code_type = category_types(spelling.values())
        recode = np.full(len(texts), -1, code_type)
        position = {level: code for code, level in enumerate(dtype.categories.tolist())}
        recode[list(level_of)] = [position[level] for level in level_of.values()]
        merged = {texts[i]: level for i, level in level_of.items() if texts[i] != level}
        return pd.Categorical.from_codes(recode[self.codes], dtype=dtype, validate=False), merged


def category_types(levels: Iterable[str]) -> tuple[pd.CategoricalDtype, type[np.signedinteger]]:
    """The dtype with these levels in sorted order, and an integer type that holds its codes."""
    ordered = sorted(levels, key=lambda level: (category_key(level), level))
    dtype = pd.CategoricalDtype(pd.Index(ordered, dtype="str"))
    return dtype, np.int8 if len(ordered) < 127 else np.int32


def as_text(column: pa.Array, blanks: Set[str]) -> pd.api.extensions.ExtensionArray:
    """The column as trimmed pandas strings, missing where it has one of the lower-case `blanks`."""
    values = pc.utf8_trim_whitespace(column)
    lower = pc.ascii_lower if pc.all(pc.string_is_ascii(values)).as_py() else pc.utf8_lower
    blank = pc.is_in(lower(values), pa.array(list(blanks), values.type))
    return pd.array(pc.if_else(blank, None, values) if blank.true_count else values, dtype="str")


def look_alikes(levels: Iterable[str]) -> tuple[str, str] | None:
    """Two levels that differ only in accents, letter width or outer punctuation, if any do."""
    seen: dict[str, str] = {}
    for level in levels:
        other = seen.setdefault(plain(level).strip(" .,;:!'\""), level)
        if category_key(other) != category_key(level):
            return other, level
    return None


def _number_texts(values: Floats) -> pa.Array:
    """Numbers as strings, the whole ones without a decimal point or an exponent."""
    blank = np.isnan(values)
    whole = (np.abs(values) < 2.0**63) & (values == np.floor(values))
    integers = np.where(whole, values, 0).astype(np.int64)
    texts = pa.array(integers, mask=blank).cast(pa.large_string())
    if (whole | blank).all():
        return texts
    return pc.if_else(whole, texts, pa.array(values, mask=blank).cast(pa.large_string()))


def as_strings(column: pa.Array) -> pa.Array:
    """A grid's column as strings, whether it holds strings, numbers or times."""
    if pa.types.is_floating(column.type):
        return _number_texts(column.to_numpy(zero_copy_only=False))
    if pa.types.is_timestamp(column.type):
        texts = column.cast(pa.large_string())
        return pc.replace_substring_regex(texts, r"( 00:00:00)?\.0+$", "")
    return column
