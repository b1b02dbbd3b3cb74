"""The errors that users can mend themselves; the command line prints them in one line and exits with 2."""


class InputError(ValueError):
    """A file, option or output path cannot be used. The message names it and says why."""


class SceneError(InputError):
    """A scene has mistakes: one a line, each as `FILE:LINE: key: cause`."""
