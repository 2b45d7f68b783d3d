"""Small tools that every layer needs."""
