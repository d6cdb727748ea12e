"""Telegram, through python-telegram-bot: `client.connect` runs alone, and `handlers.Handlers` joins a host bot."""
