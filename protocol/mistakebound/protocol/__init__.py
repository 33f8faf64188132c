"""The wire protocol: its messages, their schema and their serialization."""
