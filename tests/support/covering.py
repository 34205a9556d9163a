"""Which flags, directives and words have a test in which they change what happens."""

COVERED = set()


def covers(*names):
    """Marks a test. A name is `-flag`, `Directive` or `Directive: word`; a flag covers what it stands for."""
    COVERED.update(names)
    return lambda test: test
