"""An audit and provenance store for AI agents that delegate."""
