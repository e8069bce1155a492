"""What Discord refuses, from its documentation. Lengths are counted in UTF-16 units, the stricter reading."""

import re

EMBED_TOTAL = 6000


class RefusalError(Exception):
    def __init__(self, status, code, message):
        super().__init__(message)
        self.status, self.body = status, {"code": code, "message": message}


def require(holds, what):
    if not holds:
        raise RefusalError(400, 50035, f"Invalid Form Body: {what}")


def measure(text, limit, what):
    size = len((text or "").encode("utf-16-le")) // 2
    require(size <= limit, f"{what} must be {limit} or fewer in length")
    return size


def check_embed(embed):
    fields = embed.get("fields", [])
    require(len(fields) <= 25, "25 fields at most")
    require(all(field["name"].strip() and field["value"].strip() for field in fields), "a field is empty")
    require(embed.get("url", "https://").startswith(("http://", "https://")), "not a well formed URL")
    return sum(
        [
            measure(embed.get("title"), 256, "title"),
            measure(embed.get("description"), 4096, "description"),
            measure(embed.get("footer", {}).get("text"), 2048, "footer"),
            measure(embed.get("author", {}).get("name"), 256, "author"),
            *(measure(field["name"], 256, "name") + measure(field["value"], 1024, "value") for field in fields),
        ]
    )


def check_message(body):
    embeds = body.get("embeds") or []
    if not (body.get("content") or embeds):
        raise RefusalError(400, 50006, "Cannot send an empty message")
    measure(body.get("content"), 2000, "content")
    measure(body.get("nonce"), 25, "nonce")
    require(len(embeds) <= 10, "10 embeds at most")
    require(sum(map(check_embed, embeds)) <= EMBED_TOTAL, f"embeds exceed {EMBED_TOTAL} in all")
    allowed = body.get("allowed_mentions") or {}
    require(not any(allowed.get(kind) for kind in allowed.get("parse", [])), "parse and a list exclude each other")


def mentions(body):
    """Whom a message notifies. Without `allowed_mentions`, everyone that its content names."""
    content = body.get("content") or ""
    allowed = body.get("allowed_mentions") or {"parse": ["everyone", "users", "roles"]}
    parse = allowed.get("parse", [])
    found = re.findall(r"@everyone|@here", content) if "everyone" in parse else []
    for kind, pattern in (("users", r"<@!?(\d+)>"), ("roles", r"<@&(\d+)>")):
        listed = [int(target) for target in allowed.get(kind, [])]
        found += [target for target in map(int, re.findall(pattern, content)) if kind in parse or target in listed]
    return found


def check_command(command):
    require(re.fullmatch(r"[a-z0-9_-]{1,32}", command["name"]), "a command's name")
    require(1 <= len(command["description"]) <= 100, "a command's description")
    options = command.get("options", [])
    required = [bool(option.get("required")) for option in options]
    require(len(options) <= 25 and required == sorted(required, reverse=True), "required options come first")
    for option in options:
        check_command(option)
