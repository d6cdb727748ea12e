"""config.toml: read once, validated as a whole."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationError

from deadpan.bot.commands import check_renamed
from deadpan.inference.settings import ModelSettings, Table
from deadpan.inference.types import SetupError

HttpAddress = Annotated[str, Field(pattern=r"^https?://\S+$")]
PLATFORMS = ("discord", "telegram")
ChatName = Annotated[str, Field(pattern=rf"^({'|'.join(PLATFORMS)}):-?\d+$")]


class BotSettings(Table):
    database: str = ""
    key_file: str = ""
    picture_minutes: float = Field(default=10, gt=0)
    memory_hours: float = Field(default=6, gt=0)
    lull_seconds: float = Field(default=90, gt=0)
    album_seconds: float = Field(default=2, gt=0)
    requests_per_minute: int = Field(default=10, ge=1)
    allowed_chats: list[ChatName] = Field(default_factory=list)
    introduce: bool = True
    renamed: Annotated[dict[str, str], AfterValidator(check_renamed)] = Field(default_factory=dict)


class DiscordSettings(Table):
    api_url: HttpAddress = "https://discord.com/api/v10"
    gateway_url: str = Field(default="wss://gateway.discord.gg/", pattern=r"^wss?://\S+$")
    message_content: bool = True


class TelegramSettings(Table):
    api_url: HttpAddress = "https://api.telegram.org"


class PageSettings(Table):
    enabled: bool = True
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8787, ge=0, le=65535)
    open_browser: bool = True


class ServeSettings(Table):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8788, ge=0, le=65535)
    ray_address: str = ""
    replicas: int = Field(default=2, ge=1)


class Config(Table):
    bot: BotSettings = BotSettings()
    discord: DiscordSettings = DiscordSettings()
    telegram: TelegramSettings = TelegramSettings()
    page: PageSettings = PageSettings()
    serve: ServeSettings = ServeSettings()
    models: ModelSettings = ModelSettings()


def load_config(path: Path | str | None = None, *, renamed: Mapping[str, str] | None = None) -> Config:
    """With no path, the defaults. A config.toml that merely lies in the current folder may be another program's.

    `renamed` takes the place of `bot.renamed`.
    """
    try:
        tables = tomllib.loads(Path(path).read_text("utf-8-sig")) if path else {}
        if renamed is not None and isinstance(bot := tables.setdefault("bot", {}), dict):
            bot["renamed"] = dict(renamed)
        return Config.model_validate(tables, strict=True)
    except OSError as error:
        raise SetupError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise SetupError(f"{path}: not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise SetupError(f"{path}: {error}") from None
    except ValidationError as error:
        problems = (
            f"{path or 'settings'}: {'.'.join(map(str, problem['loc']))}: "
            + ("no such setting" if problem["type"] == "extra_forbidden" else problem["msg"])
            for problem in error.errors()
        )
        raise SetupError("\n".join(problems)) from None
