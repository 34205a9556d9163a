"""The ways in which people's editors and habits change a text file without changing what it says."""


def _lines(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines()).encode()


WAYS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: (text + "# café\n").encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines and ctrl-z": lambda text: f"{text}\n \n\x1a".encode(),
    "indented": _lines(lambda line: " \t" + line),
    "trailing spaces": _lines(lambda line: line + "  \xa0"),
}
