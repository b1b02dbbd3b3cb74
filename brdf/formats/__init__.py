"""One module a file format. `brdf.formats.choosing` picks among them by content."""
