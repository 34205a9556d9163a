"""`Fixup: offline`: the helper script, and what it needs to let a site's scripts work from disk."""
