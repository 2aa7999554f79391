"""Converting between a visit, whose searches run, and a project, which has them as checkpoints."""

from churnsift.core.base.errors import InputError
from churnsift.core.session.project import opening, saving
from churnsift.core.session.project.content import Project
from churnsift.core.study.recent import key_of
from churnsift.pages.ui.bilevel.searches import searches_of
from churnsift.pages.ui.compare import running
from churnsift.pages.ui.lp_svm.answers import answers_of
from churnsift.pages.ui.visit.state import Visit


def project_of(visit: Visit) -> Project:
    """A snapshot of a visit's work."""
    with visit.lock:
        for model in visit.models:
            model.catch_up()
        project = Project(**visit.copied(), comparing=visit.jobs.running_key(running.SLOT) or ())
        if (table := visit.table) is None:
            return project
        searches, wanted = searches_of(visit, table), key_of(visit.settings)
        searches.show(visit.config.bilevel)
        studies = [s for s in answers_of(visit, table).studies if key_of(s.settings) == wanted]
        studies += [study for study in searches.studies if study is not searches.shown]
        studies += filter(None, [searches.shown])
        project.searching, project.picked_count = visit.jobs.running_key("bilevel"), searches.picked
        project.searches = tuple(filter(None, (study.state() for study in studies)))
        return project


def visit_of(project: Project) -> Visit:
    """A new visit with a project's work. Searches and comparisons that were running resume."""
    visit = Visit(**project.copied())
    for text in project.notices:
        visit.bindings.tell(text, "warning")
    if (table := visit.table) is None:
        visit.is_building = bool(visit.draft and visit.draft.given)
        return visit
    visit.config.fit_to_table(visit.settings)
    visit.config.picked_cost, searches = project.config.picked_cost, searches_of(visit, table)
    for state in project.searches:
        is_bilevel = state.settings.method == "bilevel"
        studies = searches.studies if is_bilevel else answers_of(visit, table).studies
        try:
            studies.open(state.settings).resume(state)
        except InputError:
            text = "A saved search does not fit the table as it reads now, so it must start afresh."
            visit.bindings.tell(text, "warning")
        if is_bilevel:
            searches.show(state.settings)
    searches.show(visit.config.bilevel)  # at the price in force
    searches.pick(project.picked_count)
    if project.searching:
        searches.start(visit.jobs, project.searching)
    if project.comparing and visit.compared.question:
        running.start(visit, table, visit.compared.question, project.comparing)
    return visit


def copy_of(visit: Visit) -> Visit:
    """A copy of a visit for a second tab."""
    twin = visit_of(project_of(visit))
    twin.navigation.addresses = visit.navigation.addresses
    twin.pending.refused = visit.pending.refused
    twin.is_building, twin.origin = visit.is_building, "a tab's copy"
    return twin


def to_file(visit: Visit) -> bytes:
    """The content of the project file for a visit."""
    return saving.to_bytes(project_of(visit))


def open_file(content: bytes, name: str) -> Visit:
    """A new visit with the work in a project file. A bad file raises InputError."""
    visit = visit_of(opening.from_bytes(content, name))
    visit.origin = f"from {name}"
    visit.bindings.tell(f"Opened the project {name}.", "good")
    return visit
