"""Telegram, through python-telegram-bot: `client.connect` runs alone, and `plugin` joins a host bot."""
