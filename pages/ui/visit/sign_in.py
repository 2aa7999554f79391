"""The sign-in that comes before every page, if the server asks for one."""

import logging
import threading
import time
from importlib.util import find_spec

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from churnsift.core.base.errors import FileError, OptionError
from churnsift.pages.ui import show

_was_required = threading.Event()


def is_required() -> bool:
    """Whether the secrets ask for a sign-in. Unreadable ones might, so they raise FileError."""
    try:
        if "auth" in st.secrets.to_dict():
            _was_required.set()  # for good: a file that is being replaced must open no door
    except (StreamlitSecretNotFoundError, OSError, UnicodeError) as error:
        if getattr(error, "error_id", None) != "no-secrets-found":
            raise FileError(
                f"The secrets cannot be read, so nobody is let in. {str(error).rstrip('.')}. "
                "Save secrets.toml as valid TOML, in UTF-8 without a byte-order mark."
            ) from None
    return _was_required.is_set()


def check_setup() -> None:
    """Raise OptionError if a sign-in is required and its package is missing."""
    if is_required() and not find_spec("authlib"):
        raise OptionError(
            "The secrets ask for a sign-in, which needs the team extra. Install it, as in "
            "pip install '.[team]'."
        )


def user() -> str:
    """The signed-in user's issuer and subject, or an empty text if no sign-in is required."""
    return f"{st.user.get('iss')} {st.user.get('sub')}" if _was_required.is_set() else ""


def _has_expired() -> bool:
    """Whether the provider's token has expired. Streamlit never checks, and its cookie lasts for
    weeks longer."""
    end = st.user.get("exp")
    return not isinstance(end, int | float) or end <= time.time()


def may_enter() -> bool:
    """Tell whether the user may see the page, and if not, draw the sign-in or why it is closed."""
    try:
        if not is_required() or (st.user.get("is_logged_in") and not _has_expired()):
            return True
    except FileError as error:
        logging.getLogger("churnsift").error("%s", error)
        show.headline("churnsift is closed, because its sign-in settings cannot be read.")
        show.note("Tell whoever runs this server. Its log has the details.", "error")
        return False
    show.headline("Sign in to use churnsift.")
    if st.user.get("is_logged_in"):
        show.note("Your sign-in has expired. Your work is held, and is back once you sign in.")
    st.button("Sign in", type="primary", on_click=st.login)
    return False
