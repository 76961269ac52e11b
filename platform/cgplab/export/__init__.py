"""A stored `expression` in other forms. It is parsed against a whitelist, and never executed."""
