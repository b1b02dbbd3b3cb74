"""Making a `Table`: from a grid of samples, from scattered samples, or from any function."""
