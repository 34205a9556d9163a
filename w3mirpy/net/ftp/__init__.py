"""FTP, presented in the terms of HTTP."""
