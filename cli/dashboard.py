"""churnsift, with no command: start the dashboard."""

import os
from pathlib import Path

from churnsift.core.base.files import read_up_to
from churnsift.core.schema.limits import MAX_FILE_BYTES
from churnsift.core.session.project import archive

APP = Path(__file__).resolve().parents[1] / "app.py"


def open_dashboard(port: int | None, project: Path | None) -> None:
    """Run the dashboard, perhaps with a project. Streamlit reads the theme and the privacy settings
    from the folder beside `app.py`."""
    from streamlit.web.cli import main

    if project is not None:
        archive.unpack(read_up_to(project, MAX_FILE_BYTES), os.fspath(project))  # refuse it now
        os.environ[archive.AT_START] = os.fspath(project.resolve())
        print(f"{project} opens in the first browser that comes from this machine.", flush=True)
    ports = [] if port is None else ["--server.port", str(port)]
    main(["run", os.fspath(APP), *ports], prog_name="churnsift")
