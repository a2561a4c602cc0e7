"""Deep low-rank coding, one file per stage."""
