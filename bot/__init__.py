"""What the bot decides. Imports no chat library and no torch."""
