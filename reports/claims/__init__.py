"""The papers' claims, the rules that judge them, and the verdicts."""
