"""The command `churnsift inspect`, which shows how a table is read."""

from typing import Any

from churnsift.cli.options import File, Json, expands, flags_of
from churnsift.cli.output import print_json, print_line, print_notices, print_table
from churnsift.cli.running import progress_bar
from churnsift.core.base.notices import as_flag, worded
from churnsift.core.schema.options import TableOptions
from churnsift.core.table.load import load_table


@expands(values=flags_of(TableOptions))
def inspect(file: File, values: dict[str, Any], as_json: Json = False) -> None:
    """Show how a table is read: its label, each column's role, and every repair."""
    with progress_bar("Reading the table"):
        table = load_table(file, TableOptions.checked(**values))
    kind = table.target_type
    if as_json:
        fields = ("name", "role", "kind", "missing", "reason")
        print_json(
            {
                "rows": len(table.frame),
                "target": table.target,
                **kind.labels.summary(table),
                "notices": worded(table.typed_notices, as_flag),
                "columns": [{key: getattr(c, key) for key in fields} for c in table.columns],
            }
        )
        return
    who = kind.wording.describe_table(table)
    print_line(f"{who}, and {len(table.attributes):,} attributes.", bold=True)
    print_table(
        ("Column", "Role", "Kind", "Blanks", "Why"),
        ((c.name, c.role, c.kind, f"{c.missing:,}", c.reason) for c in table.columns),
    )
    print_notices(table.typed_notices)
