"""Reads how the default branch's GitHub workflows run the tests."""
