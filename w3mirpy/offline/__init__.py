"""`Fixup: offline`: what makes scripted sites work from disk."""
