"""GitHub Actions: workflows, the actions that they use, and pre-commit's hooks, which come in the same way."""
