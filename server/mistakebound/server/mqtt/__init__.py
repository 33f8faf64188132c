"""Publishes standings and games to an MQTT broker."""
