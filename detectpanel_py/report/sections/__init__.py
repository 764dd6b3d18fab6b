"""The sections of the report. Each function returns the blocks of one section."""
