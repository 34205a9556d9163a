"""Checks that an optional part of the installation is there."""

from importlib.util import find_spec

from w3mirpy.base.errors import ConfigError

_MODULES = {"web": ("fastapi", "uvicorn"), "render": ("playwright",), "zim": ("langcodes", "libzim", "PIL")}


def require_extra(extra: str, needed_by: str) -> None:
    """Raises ConfigError, with the line that installs the extra, if it is missing."""
    if not all(map(find_spec, _MODULES[extra])):
        raise ConfigError(f"{needed_by} needs the extra '{extra}'. Install it with:  pip install 'w3mirpy[{extra}]'")
