"""Controls around `plots`, and the playable scenes."""
