"""What `watch` and `serve` do by themselves when the settings ask: outside proof, retention, the webhook."""
