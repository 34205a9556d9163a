"""Tells a site's trouble from its content, so that trouble never costs a good copy."""
