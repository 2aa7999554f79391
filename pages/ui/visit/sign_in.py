"""The gate before every page."""

import streamlit as st

from churnsift.pages.ui import show


def may_enter() -> bool:
    """With an [auth] section in the secrets, nobody gets further without signing in."""
    if st.secrets.load_if_toml_exists() and "auth" in st.secrets and not st.user.is_logged_in:
        show.headline("Sign in to use churnsift.")
        st.button("Sign in", type="primary", on_click=st.login)
        return False
    return True
