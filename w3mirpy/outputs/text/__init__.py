"""The text of a mirror's documents, as every search and export takes it."""
