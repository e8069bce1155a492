"""The only way out of a box: mitmproxy in a process of its own, which holds no secret."""
