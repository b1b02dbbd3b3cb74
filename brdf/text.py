"""Bytes → text, for every reader."""


def decoded(data: bytes) -> str:
    """From UTF-8, from UTF-16 with its mark, or else from Windows-1252: all that Excel and Notepad save.

    Latin-1 takes any other bytes, so that names which differ stay different.
    """
    if data.isascii():  # most files, which then need not wait for the import
        return data.decode()
    from bs4.dammit import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup or ""
