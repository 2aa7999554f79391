"""Report each place that asks which kind a label is, outside `core/targets/`.

Such code calls a part of the `TargetType` instead, or asks it whether it offers a feature.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KIND_NAMES = {"classification", "regression", "uplift", "CHURN", "NUMBER", "UPLIFT"}
KIND_CLASSES = {
    *("Classifier", "SavedClassifier", "ClassificationMetrics", "RiskScores"),
    *("Regressor", "RegressionMetrics", "NumberPredictions"),
    *("UpliftModel", "UpliftMetrics", "UpliftScores"),
}
KIND_FIELDS = {"task", "target_type", "estimator_type"}
# These are None for churn, so a test of one is the same question. Their owners may make it.
NUMBER_FIELDS = {"amounts", "units", "spread"}
OWNERS = {"core/features/encoding.py", "core/model/formula.py", "core/model/restating.py"}


def _words(node: ast.AST) -> set[object]:
    """The names and constants in an expression."""
    parts = list(ast.walk(node))
    names = {part.id for part in parts if isinstance(part, ast.Name)}
    return names | {part.value for part in parts if isinstance(part, ast.Constant)}


def _fields(*nodes: ast.AST) -> set[str]:
    return {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def _asks(node: ast.AST, is_owner: bool) -> bool:
    tested: set[str] = set()
    match node:
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, classes]):
            return bool(_words(classes) & KIND_CLASSES)
        case ast.Compare(left, _, [ast.Constant(None)]):
            tested = _fields(left)
        case ast.Compare(left, _, others):
            has_constant = any(isinstance(side, ast.Constant) for side in (left, *others))
            has_field = bool(_fields(left, *others) & KIND_FIELDS)
            return (has_constant and has_field) or bool(_words(node) & {*KIND_NAMES, "r2"})
        case ast.Match(subject):
            return bool(_fields(subject) & KIND_FIELDS)
        case ast.Dict(keys):
            return any(key and _words(key) & KIND_NAMES for key in keys)
        case ast.If(test) | ast.IfExp(test) | ast.UnaryOp(ast.Not(), test):
            tested = _fields(test, *getattr(test, "values", ()))
    return not is_owner and bool(tested & NUMBER_FIELDS)


def questions(source: str, is_owner: bool = False) -> list[int]:
    """The lines of a module that ask."""
    nodes = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.expr | ast.stmt))
    return sorted({node.lineno for node in nodes if _asks(node, is_owner)})


def _places() -> Iterator[str]:
    for folder in ("cli", "core", "pages"):
        for path in sorted((ROOT / folder).rglob("*.py")):
            name = path.relative_to(ROOT).as_posix()
            if not (name.startswith("core/targets/") or path.stem.startswith("version_")):
                for line in questions(path.read_text("utf-8"), name in OWNERS):
                    yield f"{name}:{line}: asks for the kind of label. Let its TargetType answer."


if __name__ == "__main__":
    sys.exit("\n".join(_places()) or 0)
