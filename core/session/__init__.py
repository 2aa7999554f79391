"""What a user has at hand: uploads, kept models, and the project file that stores them."""
