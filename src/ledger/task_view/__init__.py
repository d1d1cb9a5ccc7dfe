"""The HTML view of one task: who worked when, under which instructions, and which answers came late."""
