"""Renders the HTML pages, for a server and for a report on disk."""
