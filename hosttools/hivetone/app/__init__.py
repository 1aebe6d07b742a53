"""The local web app: pages and forms over the same functions that the commands call."""
