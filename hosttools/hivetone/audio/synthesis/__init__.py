"""Invented hive sound, from which the starter learns. It is no model of any real hive."""
