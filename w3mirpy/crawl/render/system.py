"""Finds the browser, and says whether it can have a sandbox."""

from w3mirpy.base import platform
from w3mirpy.base.errors import ConfigError
from w3mirpy.base.extras import require_extra
from w3mirpy.config.settings import Settings

_COMMANDS = (
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
    "microsoft-edge",
    "microsoft-edge-stable",
    "msedge",
    "chromium-headless-shell",
)


def find_browser(settings: Settings) -> str:
    """Returns the program to run. Raises ConfigError, saying what to install, if that or the extra is missing."""
    require_extra("render", "Options: render")
    if named := settings.browser:
        is_bare_name = named.parent == (settings.config_file.parent if settings.config_file else settings.root)
        if found := platform.find_program(str(named)) or (is_bare_name and platform.find_program(named.name)):
            return found
        raise ConfigError(f"Browser: there is no program at {named}. Install Chromium, Chrome or Edge, and name that")
    for candidate in (*_COMMANDS, *platform.usual_browsers()):
        if found := platform.find_program(candidate):
            return found
    raise ConfigError(
        "Options: render needs a browser, and none was found. Install Chromium, Chrome or Edge"
        " (on Debian: apt install chromium), or name one with  Browser: PATH"
    )


def check_browser(settings: Settings) -> None:
    """Raises as `find_browser` does, if the run needs one."""
    if settings.uses_browser:
        find_browser(settings)


def can_have_sandbox() -> bool:
    """Chromium refuses to start as root with its sandbox."""
    return not platform.is_root()
