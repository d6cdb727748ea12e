"""Discord, through discord.py. `client.connect` runs it alone; `extension` joins a host bot."""
