"""Problems by name: the built-in ones, the field's suites, and those that a reader has made of a file."""
