"""Multi-view transfer by dictionaries and joint auto-encoders, one file per stage."""
