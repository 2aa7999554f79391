"""From a project to its file."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, astuple
from pathlib import PurePath
from typing import Any, cast

from churnsift.core.base.control import Control
from churnsift.core.base.errors import InputError
from churnsift.core.base.notices import Notice
from churnsift.core.comparison.run import MethodRun, Point
from churnsift.core.selection.search.checkpoint import data_digest
from churnsift.core.session.draft import Draft
from churnsift.core.session.models import NamedModel
from churnsift.core.session.project import archive, version_2
from churnsift.core.session.project import version_1 as stored
from churnsift.core.session.project.content import Project
from churnsift.core.session.project.version_2 import Records, RecordsEntry, RecordsFile
from churnsift.core.session.trial_files import TrialFiles
from churnsift.core.session.uploads import Loaded, Upload
from churnsift.core.study.result import Result
from churnsift.core.table.table import Table


def _suffix(name: str) -> str:
    """A file name's suffix, or nothing unless it is all letters and digits."""
    suffix = PurePath(name).suffix
    return suffix if suffix[1:].isalnum() else ""


def _notices(notices: Iterable[Notice]) -> tuple[stored.Notice, ...]:
    return tuple(stored.Notice(code=notice.code, text=notice.text) for notice in notices)


def _point(point: Point) -> stored.Point:
    test = {
        measure: {
            "estimate": astuple(estimate),
            "resampled": point.test.resampled[measure].tolist(),
        }
        for measure, estimate in point.test.estimates.items()
    }
    return stored.Point.model_validate(
        vars(point) | {"validation": astuple(point.validation), "test": test}
    )


def _line(line: MethodRun) -> stored.Line:
    fields = {name: value for name, value in vars(line).items() if name != "task"}
    return stored.Line.model_validate(fields | {"points": tuple(map(_point, line.points))})


def _comparison(project: Project) -> stored.Comparison | None:
    question, comparison = project.compared.question, project.compared.comparison
    if question is None or comparison is None:
        return None
    return stored.Comparison(
        question=question.keywords,
        counts=comparison.counts,
        test_rows=comparison.test_rows,
        notices=_notices(comparison.notices),
        lines=tuple(map(_line, comparison.lines)),
        count=project.compared.count,
        running=project.comparing,
    )


class _Writer:
    """Turns a project into stored records, and collects the zip's other files in `members`."""

    def __init__(self, project: Project) -> None:
        self.project, self.files = project, project.files
        self.members: dict[str, bytes] = {}

    def member(self, folder: str, suffix: str, content: bytes) -> str:
        """Add a file to the zip, and return its name there."""
        self.members[name := f"{folder}/{len(self.members) + 1}{suffix}"] = content
        return name

    def file(self, upload: Upload) -> stored.File:
        """Store an upload. A file is stored once, byte for byte, and a demo's frame as Parquet."""
        k, first = next((k, file) for k, file in enumerate(self.files) if file.is_file_of(upload))
        content = first.content
        suffix = _suffix(first.name) if isinstance(content, bytes) else ".parquet"
        if (member := f"tables/{k + 1}{suffix}") not in self.members:
            self.members[member] = content if isinstance(content, bytes) else content.to_parquet()
        return stored.File(
            member=member,
            name=upload.name,
            demo=upload.demo,
            options=upload.options.keywords,
            leaks=tuple(sorted(upload.leaks)),
        )

    def table(self, upload: Upload, table: Table) -> stored.Table:
        positive = table.label.options["positive"]
        return stored.Table(file=self.file(upload), target=table.target, positive=positive)

    def current(self, loaded: Loaded) -> stored.Current:
        return stored.Current(
            table=self.table(loaded.in_force, loaded.table),
            options=loaded.upload.options.keywords,
            seen=tuple(sorted(loaded.seen)),
        )

    def selection(self, result: Result, upload: Upload) -> stored.Selection:
        selection, fit = result.selection, result.model.fit

        def names(attributes: tuple[int, ...]) -> stored.Names:
            return tuple(result.problem.names(attributes))

        converted = {
            "attributes": names(fit.attributes),
            "weights": fit.weights.tolist(),
            "pairs": fit.pairs and {name: v.tolist() for name, v in vars(fit.pairs).items()},
        }
        return stored.Selection(
            table=self.table(upload, result.table),
            digest=data_digest(result.problem),
            settings=result.settings.keywords,
            attributes=names(result.model.attributes),
            fit=stored.Fit.model_validate(vars(fit) | converted),
            certificate=stored.Certificate(**selection.certificate.model_dump()),
            seconds=selection.seconds,
            path=tuple(
                stored.PathPoint(
                    limit=p.limit,
                    attributes=names(p.model.attributes),
                    bound=p.bound,
                    proven=p.proven,
                )
                for p in selection.path
            ),
            notices=_notices(selection.notices),
        )

    def model(self, model: NamedModel) -> stored.Model:
        """Store a kept model, with a model file that outlasts any change in how tables are read."""
        final, result, upload = None, model.result, model.upload
        with suppress(InputError):
            final = model.fit_final(Control())
        return stored.Model(
            key=model.key,
            name=model.name,
            base_rate=model.base_rate,
            member=self.member("models", ".json", final.to_bytes()) if final else None,
            selection=self.selection(result, upload) if result and upload else None,
        )

    def records(self, draft: Draft) -> Records:
        """Store the dated records, each file byte for byte, and the choices about them."""
        files, keys = [], []
        for given in draft.given:
            entries = [entry for entry in draft.entries if entry.given is given]
            keys += [entry.key for entry in entries]
            member = self.member("records", _suffix(given.name), given.content)
            choices = tuple(
                RecordsEntry.model_validate(e.file, from_attributes=True) for e in entries
            )
            files.append(
                RecordsFile(member=member, name=given.name, layout=given.layout, entries=choices)
            )
        return Records(
            files=tuple(files),
            options=draft.options.keywords,
            reading=draft.reading,
            label=keys.index(draft.label[0]) if draft.label else None,
        )

    def trial(self, files: TrialFiles) -> version_2.Trial:
        return version_2.Trial(
            outcomes=self.file(files.outcomes) if files.outcomes else None,
            lists=tuple(map(self.file, files.lists)),
            treatment=files.treatment.keywords,
        )

    def manifest(self) -> stored.Project:
        project, loaded, campaign = self.project, self.project.loaded, self.project.campaign
        default, prices = project.config.default, asdict(campaign.economics)
        prices["examples"] = sorted(prices["examples"])
        return version_2.Project(
            format=archive.FORMAT.name,
            version=2,
            contains=archive.CONTAINS,
            current=self.current(loaded) if loaded else None,
            settings=project.settings.keywords,
            default=version_2.Default.model_validate(
                vars(default) | {"chosen": default.chosen and default.chosen.keywords}
            ),
            records=self.records(project.draft) if project.draft else None,
            tunings=cast(Any, project.config.tunings),
            picked_cost=project.config.picked_cost,
            models=tuple(map(self.model, project.models)),
            kept=kept.key if (kept := project.models.kept) else None,
            lettered=project.models.lettered,
            campaign=version_2.Campaign(
                file=self.file(campaign.file) if campaign.file else None,
                other_value=campaign.other_value,
                control=campaign.control_group.share,
                control_seed=campaign.control_group.seed,
                carry=campaign.carry,
                value_model=campaign.value_model,
                trial=self.trial(campaign.trial),
                **prices,
            ),
            searches=tuple(
                stored.Search(
                    settings=search.settings.keywords,
                    member=self.member("searches", ".npz", search.checkpoint),
                    ending=search.ending,
                )
                for search in project.searches
            ),
            searching=project.searching.keywords if project.searching else None,
            picked_count=project.picked_count,
            comparison=_comparison(project),
            column_names=project.display_names.columns,
            value_names=project.display_names.values,
            preferences=project.choices.preferences,
            moves=dict(project.choices.moves),
        )


def to_bytes(project: Project) -> bytes:
    """The content of a project's file."""
    writer = _Writer(project)
    return archive.pack(writer.manifest(), writer.members)
