"""The locked model: how it is fitted and built, its gate for new data, and its predictions."""
