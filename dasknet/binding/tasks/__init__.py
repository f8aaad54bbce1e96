"""The steps that turn peaks into binding."""
