"""Discord, Telegram, the local chat page and the command line. They translate; they decide nothing."""
