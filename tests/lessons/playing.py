"""Using a lesson's widgets as a reader would."""


def unwritten(*arguments):
    """A stub that the reader has not touched."""
    raise NotImplementedError


def caption(widget, **values):
    """Move the named controls, and read the caption."""
    for name, value in values.items():
        widget.controls[name].value = value
    return widget.notes.caption
