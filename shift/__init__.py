"""What changed between a source table and a target table, column by column."""
