"""Single stages of a discovery, as R's detectPanel exports them, and differential expression."""
