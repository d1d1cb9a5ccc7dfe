"""One task as a page: who worked when, under which instructions, and which answers came late."""
