"""Discord's documented limits on what a bot sends. Each check raises Rejected, as the API would."""

import re

SLASH, MESSAGE_MENU = 1, 3
ACTION_ROW, BUTTON, ROLE_SELECT = 1, 2, 6
UPLOAD_LIMIT = 10 * 2**20
STANDARD_EMOJI = re.compile("[\u2600-\u27bf\U0001f300-\U0001faff]\ufe0f?")


class Rejected(Exception):
    def __init__(self, status, code, reason, *, bots_fault=False):
        super().__init__(reason)
        self.status, self.code, self.bots_fault = status, code, bots_fault


def require(condition, reason, code=50035, status=400):
    if not condition:
        raise Rejected(status, code, reason, bots_fault=True)


def check_commands(commands):
    keys = [(command["type"], command["name"]) for command in commands]
    require(len(set(keys)) == len(keys), "command names must be unique")
    require(sum(kind == SLASH for kind, _ in keys) <= 100, "too many slash commands")
    require(sum(kind == MESSAGE_MENU for kind, _ in keys) <= 15, "too many message menus")
    for command in commands:
        options = command.get("options", [])
        if command["type"] != SLASH:
            require(1 <= len(command["name"]) <= 32, "a menu's name has 1 to 32 characters")
            require(not options and not command.get("description"), "a menu has no options or description")
            continue
        required = [option.get("required", False) for option in options]
        require(len(options) <= 25, "too many options")
        require(required == sorted(required, reverse=True), "required options come first")
        for item in (command, *options):
            require(re.fullmatch(r"[-_a-z0-9]{1,32}", item["name"]), "bad command or option name")
            require(1 <= len(item["description"]) <= 100, "a description has 1 to 100 characters")
            require(len(item.get("choices", [])) <= 25, "too many choices")


def check_message(body, files):
    require(len((body.get("content") or "").encode("utf-16-le")) <= 2 * 2000, "content is over 2,000 characters")
    require(len(files) <= 10, "too many files")
    require(all(len(data) <= UPLOAD_LIMIT for _, data in files), "file too large", 40005, 413)
    alt_texts = [about.get("description") or "" for about in body.get("attachments") or []]
    require(all(len(text) <= 1024 for text in alt_texts), "alt text is over 1,024 characters")
    rows = body.get("components") or []
    require(len(rows) <= 5, "too many rows")
    require(all(row["type"] == ACTION_ROW and 1 <= len(row["components"]) <= 5 for row in rows), "bad row")
    buttons = [button for row in rows for button in row["components"]]
    require(len({button["custom_id"] for button in buttons}) == len(buttons), "custom ids must be unique")
    for button in buttons:
        require(1 <= len(button["custom_id"]) <= 100, "a custom id has 1 to 100 characters")
        if button["type"] == ROLE_SELECT:
            require(any(row["components"] == [button] for row in rows), "a select needs a row of its own")
            require(0 <= button["min_values"] <= button["max_values"] <= 25, "a select takes 0 to 25 values")
            require(len(button["placeholder"]) <= 150, "a placeholder has up to 150 characters")
            continue
        require(button["type"] == BUTTON and button["style"] in (1, 2, 3, 4), "bad button")
        require(1 <= len(button["label"]) <= 80, "a label has 1 to 80 characters")


def check_not_empty(body, files):
    require((body.get("content") or "").strip() or files or body.get("embeds"), "empty message", 50006)


def check_reaction(emoji):
    require(STANDARD_EMOJI.fullmatch(emoji), "unknown emoji", 10014)


def may_ping(body):
    """Left out, `allowed_mentions` allows mentions, in an edit too."""
    allowed = body.get("allowed_mentions")
    return "content" in body and (allowed is None or any(allowed.values()))
