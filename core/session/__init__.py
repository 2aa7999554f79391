"""A user's uploads, settings and kept models, and the project file that stores them."""
