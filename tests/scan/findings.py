"""Ways to build a sample and to look at a result."""


def loud(result):
    """Each rule that counted, with its gravest severity."""
    return {finding.rule: finding.severity for finding in reversed(result.notable)}


def only(result, rule, text=""):
    [finding] = [each for each in result.notable if each.rule == rule and text in each.title]
    return finding


def unittest_file(**bodies):
    methods = "".join(f"    def test_{name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import unittest\n\n\nclass Sample(unittest.TestCase):\n{methods}"
