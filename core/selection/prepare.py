"""Make a `SelectionProblem` of a table and settings, and check the analyst's rules."""

from collections.abc import Sequence

from churnsift.core.base.errors import OptionError
from churnsift.core.base.wording import counted, listed
from churnsift.core.features.dataset import Dataset, make_dataset
from churnsift.core.features.folds import leader_fold_rows
from churnsift.core.schema.names import find_column
from churnsift.core.selection.directions import directions
from churnsift.core.selection.problem import SelectionProblem
from churnsift.core.selection.rules import Rules
from churnsift.core.settings import MOST_PAIRED, Settings
from churnsift.core.table.table import Table


def make_rules(table: Table, settings: Settings, names: Sequence[str] | None = None) -> Rules:
    """The analyst's rules by position among `names`, or among the table's attributes.

    Raises OptionError if they conflict with one another or with the method.
    """
    names = [column.name for column in table.attributes] if names is None else names
    columns = {column.name: column for column in table.columns}

    def position(wanted: str, option: str) -> int | None:
        name = find_column(wanted, list(columns), option)
        if name not in names and option == "require":
            reason = columns[name].reason or f"its role is {columns[name].role}"
            raise OptionError(
                f"'{name}' is required, but is not an attribute: {reason}. Make it an attribute, "
                "or do not require it.",
                "keep",
                "require",
            )
        return names.index(name) if name in names else None

    def positions(wanted: Sequence[str], option: str) -> tuple[int, ...]:
        return tuple(sorted({j for name in wanted if (j := position(name, option)) is not None}))

    costs = {position(name, "costs"): cost for name, cost in settings.costs.items()}
    signs = directions(table, settings.monotone)
    rising, falling = (
        tuple(j for j, name in enumerate(names) if signs.get(name) == sign) for sign in (1, -1)
    )
    rules = Rules(
        costs=tuple(costs.get(j, 1.0) for j in range(len(names))),
        required=positions(settings.require, "require"),
        forbidden=positions(settings.forbid, "forbid"),
        budget=settings.budget,
        max_attributes=settings.cap,
        rising=rising,
        falling=falling,
    )
    _check_method(rules, settings)
    _check_feasible(rules, names)
    return rules


def _check_method(rules: Rules, settings: Settings) -> None:
    """Raise OptionError if the selector lacks something that is asked of it."""
    remedy = "Use lp-svm or bilevel, or"
    if settings.method == "bilevel-kkt" and (reason := settings.target_type.lacks.get("kkt")):
        raise OptionError(f"{reason} Use lp-svm or bilevel.", "method")
    if settings.shape == "pairs" and settings.method not in ("lp-svm", "bilevel"):
        raise OptionError(f"{settings.method} has no pairs. {remedy} curves.", "method", "shape")
    if rules.directions.any() and settings.method == "bilevel-kkt":
        text = f"{settings.method} has no monotone effects. {remedy} remove that rule."
        raise OptionError(text, "method", "monotone")
    if settings.shape == "pairs" and len(rules.required) > MOST_PAIRED:
        raise OptionError(
            f"A model with pairs has at most {MOST_PAIRED} attributes, and {len(rules.required)} "
            "are required. Require fewer, or use curves.",
            "require",
            "shape",
        )


def _check_feasible(rules: Rules, names: Sequence[str]) -> None:
    """Raise OptionError unless some set of attributes can meet all the rules."""
    required = listed(names[j] for j in rules.required)
    if both := set(rules.required) & set(rules.forbidden):
        raise OptionError(
            f"{listed(names[j] for j in sorted(both))} must be in and must not be in. Remove one "
            "of the two rules."
        )
    if not rules.allowed:
        raise OptionError("Every attribute is forbidden. Allow at least one.")
    if sum(rules.costs) > 2**50 * rules.grain:
        raise OptionError("The costs differ over too many digits. Round them, or use larger units.")
    if rules.max_attributes is not None and len(rules.required) > rules.max_attributes:
        raise OptionError(
            f"{counted(len(rules.required), 'attribute')} are required ({required}), but at most "
            f"{rules.max_attributes} may be chosen. Raise the cap, or require fewer."
        )
    if rules.budget is None:
        return
    if not rules.allows(rules.required):
        raise OptionError(
            f"The required attributes ({required}) cost {rules.cost_of(rules.required):g}, which "
            f"is over the budget of {rules.budget:g}. Raise the budget, or require fewer."
        )
    if not rules.required and not any(rules.allows((j,)) for j in rules.candidates):
        cheapest = min(rules.costs[j] for j in rules.candidates)
        raise OptionError(
            f"The budget of {rules.budget:g} buys no attribute: the cheapest costs {cheapest:g}. "
            "Raise the budget."
        )


def make_problem(
    table: Table, settings: Settings, dataset: Dataset | None = None
) -> SelectionProblem:
    """Encode the table and check the rules.

    `dataset` saves encoding the table again, when only other settings have changed.
    """
    settings = settings.for_task(table.options.task)
    dataset = dataset or make_dataset(table, settings.preparation)
    folds: list[Dataset] = []
    if settings.method == "bilevel" and settings.folds > 1:
        pairs = leader_fold_rows(table, settings.folds, settings.seed)
        folds = [make_dataset(table, settings.preparation, pair) for pair in pairs]
    rules = make_rules(table, settings, dataset.names)
    return SelectionProblem(dataset, settings, rules, tuple(folds))
