"""Generated cases, and the two programs that answer them: Culvert's crates and Apache's jars."""
