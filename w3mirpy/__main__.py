"""`python -m w3mirpy` is `w3mir`. This is how `w3mir all` and the service start runs."""

from w3mirpy.cli.main import w3mir

w3mir()
