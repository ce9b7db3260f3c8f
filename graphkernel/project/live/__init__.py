"""A project while a person labels it on the screen."""
