"""Format 1, spelled out: every name, word and order that a released mirror has stored in `.referers`.

Nothing in this package may change without a new format and a migration. Python names elsewhere are free to.
"""

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"w3mi")
