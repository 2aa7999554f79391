"""churnsift, with no command: start the dashboard."""

import os
from pathlib import Path

APP = Path(__file__).resolve().parents[1] / "app.py"


def open_dashboard(port: int | None) -> None:
    """Streamlit reads the theme and the privacy settings from the folder beside `app.py`."""
    from streamlit.web.cli import main

    ports = [] if port is None else ["--server.port", str(port)]
    main(["run", os.fspath(APP), *ports], prog_name="churnsift")
