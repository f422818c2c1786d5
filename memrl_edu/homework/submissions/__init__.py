"""Reading the download of a class, and telling whose files are whose."""
