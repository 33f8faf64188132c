"""The sessions of bots that connect over the websocket."""
