"""The paper's Poisson mixture. docs/method.md gives the method."""
