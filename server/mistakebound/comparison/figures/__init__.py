"""Draws a comparison as a Vega-Lite chart."""
