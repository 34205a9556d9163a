"""URL to verdict, with the deciding rule. Touches neither disk nor network."""
