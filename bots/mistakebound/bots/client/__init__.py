"""The bot's side of the wire protocol, over a child process's pipes or a websocket."""
