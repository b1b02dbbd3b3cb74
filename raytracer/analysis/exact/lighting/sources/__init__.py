"""The kinds of extended light."""
