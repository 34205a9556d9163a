"""The record (`.referers`), local names and atomic files. All SQL is here."""
