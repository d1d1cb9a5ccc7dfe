"""Settings, policy and environment. Hooks load this, so it knows no database."""
