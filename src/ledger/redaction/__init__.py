"""Takes secrets, and on request all content, out of what is about to be stored."""
