"""Shrink a module and its pipeline while they keep their symptom."""
