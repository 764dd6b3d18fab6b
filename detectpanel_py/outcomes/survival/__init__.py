"""The time-to-event outcome."""
