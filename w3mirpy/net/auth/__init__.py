"""Credentials, cookies and login forms."""
