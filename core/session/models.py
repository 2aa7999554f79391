"""The models that a user has kept, pinned or loaded. Only the user removes one."""

import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count, islice, product
from string import ascii_uppercase
from typing import TYPE_CHECKING

from churnsift.core.base.control import Control
from churnsift.core.base.errors import OptionError
from churnsift.core.model.classifier import check_base_rate
from churnsift.core.saved_model import SavedModel
from churnsift.core.schema.names import matching
from churnsift.core.session.uploads import Upload
from churnsift.core.targets.base import TargetType

if TYPE_CHECKING:  # they import the solver, which the first page should not wait for
    from churnsift.core.study.result import Result
    from churnsift.core.study.study import Study

LONGEST_NAME = 60
NO_ATTRIBUTES = "This model uses no attribute, so it cannot rank customers."


@dataclass(eq=False)
class NamedModel:
    """One entry in the user's list of models.

    A model that was selected here has its `result` and the `upload` that it was made from. Its
    `final` model, the refitted one that scores customers, is made when it is needed. A model that
    was loaded from a model file has only `final`.
    """

    name: str
    result: "Result | None" = None
    upload: Upload | None = None
    final: SavedModel | None = None  # of a selection, once it has been needed
    base_rate: float | None = None
    key: str = field(default_factory=lambda: secrets.token_hex(4))
    study: "Study | None" = None  # while it may yet prove the selection
    refit_all: bool = False  # whether the final model is fitted on the test rows too
    # Two caches, which snapshots share. Each entry is written in one step, with what it was
    # computed from, so any thread may fill them.
    _fits: "dict[bool, tuple[Result, SavedModel]]" = field(default_factory=dict)  # by `refit_all`
    _suited: dict[tuple[str, ...], bool] = field(default_factory=dict)  # by a table's columns

    @property
    def attributes(self) -> list[str]:
        """The names of the attributes that the model uses."""
        source = self.result or self.final
        return source.attributes if source else []

    @property
    def target_type(self) -> TargetType:
        """The kind of label that the model predicts."""
        source = self.result or self.final
        assert source
        return source.settings.target_type

    @property
    def target(self) -> str:
        """The name of the label's column."""
        if self.result:
            return self.result.table.target
        return self.final.origin.target.column if self.final else ""

    def snapshot(self) -> "NamedModel":
        """A copy for another thread or tab, which the user's later changes do not reach."""
        return replace(self)

    def fit_final(self, control: Control) -> SavedModel:
        """The final model, which is fitted unless that was done for this result already.

        In another thread, call it on a snapshot. It never sets `final`, since the user may change
        the model meanwhile.
        """
        from churnsift.core.study.final_model import keep_model  # it imports the solver

        if self.final:
            return self.final
        assert self.result
        fitted_for, final = self._fits.get(self.refit_all, (None, None))
        if final is None or fitted_for is not self.result:
            final = keep_model(self.result, None, control, self.refit_all)
            self._fits[self.refit_all] = self.result, final
        return final

    def suits(self, columns: Sequence[str]) -> bool:
        """Whether a table with these columns may be a later export of the model's table.

        It must have all the model's attributes, and most of its columns must be in the model's
        table. For a model from a model file, which has no table, this is always True.
        """
        if self.result is None:
            return True
        if (key := tuple(columns)) not in self._suited:
            known = [column.name for column in self.result.table.columns]
            shared = sum(bool(matching(name, known)) for name in columns)
            has_attributes = all(matching(name, columns) for name in self.attributes)
            self._suited[key] = has_attributes and 2 * shared > len(columns)
        return self._suited[key]

    def set_refit_all(self, wanted: bool) -> None:
        """Choose whether the final model is fitted on every row. A change discards that model."""
        if self.result and wanted != self.refit_all:
            self.refit_all, self.final = wanted, None

    def follow(self, later: "Result", study: "Study") -> None:
        """Update an unproven model's certificate from `later`, a newer result with the same model.

        If `later` has the same settings, remember its `study` for `catch_up`. If it has other
        settings, it is used only if it is proven.
        """
        result = self.result
        if result is None or result.selection.certificate.proven or later.in_place_of:
            return
        if later.settings.replace(time_limit=1) == result.settings.replace(time_limit=1):
            self.study = study
            self._certify(later)
        elif later.selection.certificate.proven:  # for other settings, which come with the proof
            self.final = None
            self._certify(later)

    def catch_up(self) -> None:
        """Update the certificate if the model's search has since ended, or has proven the model."""
        if self.study and self.result:
            ended, later = not self.study.running, self.study.verdict_on(self.result)
            if ended or later.selection.certificate.proven:  # not at every step of the search
                self._certify(later)

    def _certify(self, later: "Result") -> None:
        """Replace the certificate, here and in the final model, by that of a later result."""
        certificate = later.selection.certificate
        if self.result and self.result.selection.certificate != certificate:
            self.result = replace(later, table=self.result.table)
            news = {"certificate": certificate, "settings": later.settings}
            self.final = self.final and self.final.model_copy(update=news)
        if certificate.proven:
            self.study = None

    def is_of(self, upload: Upload | None) -> bool:
        """Whether the model was made from this file, whatever its roles and split are now."""
        if self.upload is None or upload is None:
            return False
        return self.upload.options.sheet == upload.options.sheet and upload.is_file_of(self.upload)

    def shares_sample(self, other: "NamedModel") -> bool:
        """Whether both models were fitted on the same file and label."""
        if self.result and other.result and self.is_of(other.upload):
            return self.result.table.label == other.result.table.label
        return self is other


def _letters() -> Iterator[str]:
    """A to Z, then AA, AB and so on."""
    return ("".join(word) for size in count(1) for word in product(ascii_uppercase, repeat=size))


@dataclass
class Models:
    """A user's models in the order that they were added, and the one that is in use."""

    listed: list[NamedModel] = field(default_factory=list)
    kept: NamedModel | None = None  # the one in use
    lettered: int = 0  # so that a removed model's letter is not given to another

    def __iter__(self) -> Iterator[NamedModel]:
        return iter(self.listed)

    def __len__(self) -> int:
        return len(self.listed)

    def __copy__(self) -> "Models":
        twins = {model: model.snapshot() for model in self}
        return Models(list(twins.values()), self.kept and twins[self.kept], self.lettered)

    def find(self, result: "Result", upload: Upload) -> NamedModel | None:
        """The listed model that has this result on this upload, if there is one."""
        same = (m for m in self if m.result and m.result.identity == result.identity)
        return next((m for m in same if m.upload and m.upload.reads_as(upload)), None)

    def add(self, result: "Result", upload: Upload) -> NamedModel:
        """Add a result to the list as "Model A", "Model B" and so on, and return its entry.

        A result that is listed already is not added again. `upload` must read as the result's
        table.
        """
        if not result.can_be_kept:
            raise OptionError(NO_ATTRIBUTES)
        if known := self.find(result, upload):
            return known
        letter, self.lettered = next(islice(_letters(), self.lettered, None)), self.lettered + 1
        model = NamedModel(self._unused(f"Model {letter}"), result, upload)
        model.base_rate = next((m.base_rate for m in self if m.shares_sample(model)), None)
        self.listed.append(model)
        return model

    def add_refit(self, result: "Result", upload: Upload, earlier: NamedModel) -> NamedModel:
        """Add `result`, a refit of `earlier` on a later table, and make it the model in use.

        It inherits the base rate and `refit_all` of `earlier`.
        """
        model = self.kept = self.add(result, upload)
        if model.base_rate is None:
            model.base_rate = earlier.base_rate  # a later sample of the same customers
        if model.final is None:
            model.refit_all = earlier.refit_all
        return model

    def add_final(self, final: SavedModel, name: str) -> NamedModel:
        """List a model from a model file, unless it is listed."""
        if known := next((m for m in self if not m.result and m.final == final), None):
            return known
        self.listed.append(NamedModel(self._unused(name), final=final, base_rate=final.base_rate))
        return self.listed[-1]

    def _unused(self, name: str) -> str:
        """This name, shortened, and numbered if another model has it."""
        name, taken = name.strip()[: LONGEST_NAME - 5] or "Model", {model.name for model in self}
        return next(n for k in count(1) if (n := f"{name} ({k})" if k > 1 else name) not in taken)

    def rename(self, model: NamedModel, name: str) -> None:
        """Rename a model. A name that is empty, too long or taken raises OptionError."""
        name = " ".join(name.split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise OptionError(f"Give the model a name of 1 to {LONGEST_NAME} characters.")
        if any(other.name == name and other is not model for other in self):
            raise OptionError(f"Another model is called '{name}'. Choose another name.")
        model.name = name

    def keep(self, model: NamedModel) -> None:
        """Make a listed model the one in use."""
        if model in self.listed:  # a late click may name one that was just removed
            self.kept = model

    def remove(self, model: NamedModel) -> None:
        """Remove a model. If it was in use, then none is."""
        self.listed = [other for other in self if other is not model]
        if self.kept is model:
            self.kept = None

    def set_base_rate(self, model: NamedModel, rate: float | None) -> None:
        """Set the churn rate of all customers, for every model of the same file and label."""
        check_base_rate(rate)
        for other in filter(model.shares_sample, self):
            other.base_rate = rate
