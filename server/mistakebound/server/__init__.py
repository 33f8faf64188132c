"""The network service: access control, sessions, scheduling, MQTT and the web application."""
