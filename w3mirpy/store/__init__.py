"""The mirror on disk: its record (`.referers`), its files and its objects. All SQL is here."""
