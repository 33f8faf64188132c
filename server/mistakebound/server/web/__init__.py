"""The routes of a server: the bots' websocket, the JSON API and the pages."""
