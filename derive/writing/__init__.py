"""Derivation to Document. Every sentence is written here, once."""
