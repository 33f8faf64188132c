"""Carries messages to and from a bot: in this process, over pipes or over a websocket."""
