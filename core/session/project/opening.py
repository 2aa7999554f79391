"""From a project's file to the project. Its tables are read again, and no search is repeated.

A file of version 1 is upgraded here, with `moves.py` and `study/migration.py`.
"""

from contextlib import suppress
from dataclasses import fields, replace
from typing import Any

import numpy as np

from churnsift.core.base.errors import FileError, InputError
from churnsift.core.base.notices import Notice
from churnsift.core.campaign.campaign import ControlGroup
from churnsift.core.campaign.economics import PRICES, Economics
from churnsift.core.comparison.bootstrap import Measured
from churnsift.core.comparison.methods.registry import ALL_METHODS, METHODS
from churnsift.core.comparison.run import Comparison, MethodRun, Point
from churnsift.core.metrics.base import Estimate, Measure
from churnsift.core.records.options import BuildOptions
from churnsift.core.saved_model import load
from churnsift.core.schema.display import DisplayNames
from churnsift.core.schema.options import TableOptions, TreatmentOptions
from churnsift.core.selection.certificate import Certificate
from churnsift.core.selection.prepare import make_problem
from churnsift.core.selection.problem import PathPoint, Selection
from churnsift.core.selection.search.checkpoint import data_digest
from churnsift.core.selection.warmup import load_kernels
from churnsift.core.session import uploads
from churnsift.core.session.choices import Move, ViewChoices
from churnsift.core.session.config import SelectorConfig
from churnsift.core.session.draft import Draft, GivenFile
from churnsift.core.session.models import Models, NamedModel
from churnsift.core.session.project import moves, version_2
from churnsift.core.session.project import version_1 as stored
from churnsift.core.session.project.archive import FORMAT, Archive, unpack
from churnsift.core.session.project.content import EXAMPLE, CampaignInputs, ComparisonState, Project
from churnsift.core.session.trial_files import TrialFiles
from churnsift.core.session.tuning import PAGE_TUNING, Default, tuning_of
from churnsift.core.session.uploads import Loaded, Upload
from churnsift.core.settings import Settings
from churnsift.core.study.migration import earlier_options
from churnsift.core.study.result import Result
from churnsift.core.study.study import SearchState
from churnsift.core.svm.fit import Fit, PairTerms, Subset
from churnsift.core.table.demos import DEMOS
from churnsift.core.table.table import Table


def _notices(notices: tuple[stored.Notice, ...]) -> tuple[Notice, ...]:
    return tuple(Notice(notice.code, notice.text) for notice in notices)


def _point(point: stored.Point, measures: tuple[Measure, ...]) -> Point:
    test = Measured(
        {measure: Estimate(*point.test[measure].estimate) for measure in measures},
        {measure: np.array(point.test[measure].resampled) for measure in measures},
    )
    validation = Estimate(*point.validation)
    return Point(point.count, point.attributes, point.setting, point.proven, validation, test)


def _compared(saved: stored.Comparison | None) -> ComparisonState:
    if saved is None:
        return ComparisonState()
    if not {line.method for line in saved.lines} <= {*ALL_METHODS} or not {*saved.running} <= {
        *METHODS
    }:
        raise ValueError("it compares an unknown method")
    question = Settings.checked(**saved.question)
    measures = question.target_type.measures

    def run(line: stored.Line) -> MethodRun:
        points = tuple(_point(point, measures) for point in line.points)
        values: dict[str, Any] = dict(line) | {"points": points}
        return MethodRun(**values, task=question.task)

    lines, notices = tuple(map(run, saved.lines)), _notices(saved.notices)
    comparison = Comparison(saved.counts, question.metric, saved.test_rows, notices, lines)
    return ComparisonState(question, comparison, saved.count)


def _default(saved: stored.Project) -> Default:
    """The state of the default model. Version 1 had none: its settings were all the user's."""
    if not isinstance(saved, version_2.Project):
        return Default(is_followed=False)
    chosen = None if saved.default.chosen is None else Settings.checked(**saved.default.chosen)
    return Default(**saved.default.model_dump(exclude={"chosen"}), chosen=chosen)


def _tunings(saved: stored.Project) -> dict[str, dict[str, Any]]:
    """Each page's tuning. In version 1, every page had LP-SVM's tuning with a cap of its own."""
    shared = Settings.checked(**saved.settings)
    if not isinstance(saved, version_2.Project):
        capped = {page: shared.replace(max_attributes=saved.caps.get(page)) for page in PAGE_TUNING}
        return {page: tuning_of(settings, page) for page, settings in capped.items()}
    return {
        page: {
            name: getattr(shared.replace(**values), name)
            for name in values
            if name in PAGE_TUNING[page]
        }
        for page, values in saved.tunings.items()
    }


def _moves(saved: stored.Project) -> dict[str, Move]:
    if isinstance(saved, version_2.Project):
        return {name: Move(*move) for name, move in saved.moves.items()}
    return moves.from_version_1(saved.moves)


def _economics(saved: stored.Campaign) -> Economics:
    """The campaign's prices. Version 1 did not say which were examples, so those that still equal
    the examples are taken as such."""
    given = saved.model_dump(include={field.name for field in fields(Economics)})
    prices = given | ({"value": saved.other_value} if saved.value_column else {})
    unchanged = (name for name in PRICES if prices[name] == getattr(EXAMPLE, name))
    examples = frozenset(given.pop("examples", unchanged))
    return Economics(**given, examples=examples)


def _with_version_1_options(upload: Upload, label: dict[str, Any]) -> Upload:
    """The upload with options that read it as the release that wrote version 1 did."""

    def read(options: TableOptions) -> Table:
        return uploads.read(replace(upload, options=options.replace(**label)), None).table

    return replace(upload, options=earlier_options(read, upload.options))


class _Reader:
    """Turns an archive's stored records into live objects, and reads each table only once."""

    def __init__(self, archive: Archive) -> None:
        self.manifest, self.members = archive.manifest, archive.members
        self.notices: list[str] = []
        self._tables: dict[str, Loaded] = {}

    def upload(self, file: stored.File) -> Upload:
        options = TableOptions.checked(**file.options)
        demo = file.demo if file.demo in DEMOS else None
        return Upload(file.name, self.members[file.member], options, demo, frozenset(file.leaks))

    def loaded(self, table: stored.Table) -> Loaded:
        if (key := table.model_dump_json()) not in self._tables:
            self._tables[key] = self._read(self.upload(table.file), table)
        return self._tables[key]

    def _read(self, upload: Upload, saved: stored.Table) -> Loaded:
        days = upload.options.inactive_days
        label = {"target": saved.target, "positive": saved.positive, "inactive_days": days}
        if self.manifest.version == 1:
            upload = _with_version_1_options(upload, label)
        with suppress(InputError):
            if (loaded := uploads.read(upload, None)).table.label.options == label:
                return loaded
        # The label was a guess, and this release guesses otherwise.
        return uploads.read(upload.replace(**label), None)

    def current(self, saved: stored.Current) -> Loaded:
        """The table on view, with any options that wait for another sheet."""
        loaded = self.loaded(saved.table)
        pending = {k: v for k, v in saved.options.items() if v != saved.table.file.options.get(k)}
        upload = replace(loaded.upload, options=loaded.upload.options.replace(**pending))
        return replace(loaded, upload=upload, seen=frozenset(saved.seen))

    def result(self, saved: stored.Selection) -> Result | None:
        """A stored selection as a result. None if its table no longer gives the same rows."""
        try:
            table = self.loaded(saved.table).table
            problem = make_problem(table, Settings.checked(**saved.settings))
        except InputError:
            return None
        if data_digest(problem) != saved.digest:
            return None

        def subset(names: stored.Names) -> Subset:
            return tuple(sorted(map(problem.dataset.names.index, names)))

        converted: dict[str, Any] = {
            "attributes": subset(saved.fit.attributes),
            "weights": np.array(saved.fit.weights),
            "pairs": (pairs := saved.fit.pairs) and PairTerms(**{k: np.array(v) for k, v in pairs}),
        }
        model = problem.evaluated(subset(saved.attributes), Fit(**dict(saved.fit) | converted))
        path = []
        for point in saved.path:
            candidate = problem.candidate(subset(point.attributes))
            best = model if candidate.attributes == model.attributes else candidate
            path.append(PathPoint(point.limit, best, point.bound, point.proven))
        certificate, notices = Certificate(**dict(saved.certificate)), _notices(saved.notices)
        selection = Selection(model, certificate, saved.seconds, tuple(path), notices)
        return Result(table, problem, selection)

    def model(self, saved: stored.Model) -> NamedModel | None:
        """A kept model. If its table now reads differently, only its model file is used, and
        without such a file it is None."""
        final = load(self.members[saved.member]) if saved.member else None
        model = NamedModel(saved.name, final=final, base_rate=saved.base_rate, key=saved.key)
        model.refit_all = bool(final and final.origin.refitted)
        if saved.selection and (result := self.result(saved.selection)):
            return replace(model, result=result, upload=self.loaded(saved.selection.table).in_force)
        if saved.selection:
            effect = "It scores as before, like a model from a file" if final else "It is left out"
            self.notices.append(f"The table of {saved.name} now reads differently. {effect}.")
        return model if final else None

    def draft(self, saved: version_2.Records) -> Draft:
        """The dated records and the choices about them. What was only proposed when the project was
        saved counts as chosen, so that the table stays as it was."""
        options = BuildOptions.checked(**saved.options)
        draft = Draft(options=options, reading=dict(saved.reading), is_label_chosen=True)
        for file in saved.files:
            earlier, choices = draft.entries, {entry.sheet: dict(entry) for entry in file.entries}
            given = GivenFile(file.name, self.members[file.member], dict(file.layout))
            draft = draft.with_file(given)
            entries = (
                replace(e, file=replace(e.file, **choices[e.file.sheet]), is_chosen=True)
                for e in draft.entries
                if e.given is given and e.file.sheet in choices
            )
            draft = replace(draft, entries=(*earlier, *entries))
        if saved.label is None or saved.label >= len(draft.entries):
            return draft
        holder = draft.entries[saved.label]
        return draft.labelled(holder.key, holder.file.left)

    def trial(self, saved: version_2.Trial | None) -> TrialFiles:
        if saved is None:
            return TrialFiles()
        outcomes = self.upload(saved.outcomes) if saved.outcomes else None
        treatment = TreatmentOptions.checked(**saved.treatment)
        return TrialFiles(outcomes, tuple(map(self.upload, saved.lists)), treatment)

    def project(self) -> Project:
        saved, campaign = self.manifest, self.manifest.campaign
        methods = (search.settings.get("method", "lp-svm") for search in saved.searches)
        if any(method not in ("lp-svm", "bilevel") for method in methods):
            raise ValueError("only the exact methods have searches")
        loaded = self.current(saved.current) if saved.current else None
        models = {model.key: model for model in filter(None, map(self.model, saved.models))}
        records = saved.records if isinstance(saved, version_2.Project) else None
        return Project(
            loaded=loaded,
            draft=self.draft(records) if records else None,
            config=SelectorConfig(
                loaded.table if loaded else None,
                Settings.checked(**saved.settings),
                _default(saved),
                _tunings(saved),
                saved.picked_cost,
            ),
            models=Models(list(models.values()), models.get(saved.kept or ""), saved.lettered),
            campaign=CampaignInputs(
                self.upload(campaign.file) if campaign.file else None,
                _economics(campaign),
                campaign.other_value,
                ControlGroup(campaign.control, campaign.control_seed),
                campaign.carry,
                campaign.value_model if campaign.value_model in models else None,
                self.trial(campaign.trial if isinstance(campaign, version_2.Campaign) else None),
            ),
            display_names=DisplayNames(columns=saved.column_names, values=saved.value_names),
            compared=_compared(saved.comparison),
            choices=ViewChoices(saved.preferences, _moves(saved)),
            searches=tuple(
                SearchState(Settings.checked(**s.settings), self.members[s.member], s.ending)
                for s in saved.searches
            ),
            searching=None if saved.searching is None else Settings.checked(**saved.searching),
            picked_count=saved.picked_count,
            comparing=saved.comparison.running if saved.comparison else (),
            notices=tuple(self.notices),
        )


def from_bytes(content: bytes, name: str) -> Project:
    """Open a project's file. `name` is what an error calls it."""
    archive = unpack(content, name)
    if archive.manifest.models:
        load_kernels(bilevel=False)
    try:
        return _Reader(archive).project()
    except InputError as error:
        raise FileError(f"{archive.name} cannot be opened. {error.notice.text}") from None
    except (ValueError, KeyError):
        raise FORMAT.damaged(archive.name, "a part is missing, or at odds with another") from None
