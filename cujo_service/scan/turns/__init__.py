"""The conversations with boxes. They record what happened, and judge nothing."""
