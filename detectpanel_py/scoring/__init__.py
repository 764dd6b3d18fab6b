"""The scoring expression: the arithmetic of a locked model, as a tree to evaluate or to render."""
