"""Discord, through discord.py. `client.connect` runs it alone; `cog.DeadpanCog` joins a host bot."""
