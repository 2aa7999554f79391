"""Version 2 of a project's `project.json`.

It has the fields of version 1. Its tables' options are read by the defaults of release 0.3, and
those of version 1 by the earlier ones.
"""

from typing import Literal

from churnsift.core.workflow.project import version_1


class Project(version_1.Project):
    version: Literal[2]  # type: ignore[assignment]
