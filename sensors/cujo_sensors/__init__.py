"""What runs inside a box. Standard library only, Python 3.10 or later."""
