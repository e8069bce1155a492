"""The bridge between the trusted side and a box."""
