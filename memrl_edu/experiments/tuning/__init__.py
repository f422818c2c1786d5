"""What the named runs pass to the plain learners to make them faster and more reliable."""
