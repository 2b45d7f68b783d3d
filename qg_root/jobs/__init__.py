"""The order of the stages in each command, and the stages that they share."""
