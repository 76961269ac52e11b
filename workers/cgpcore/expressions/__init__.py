"""A solution apart from any genome: its functions, its text, and how that text is read."""
