"""Choosing a method's settings without target labels."""
