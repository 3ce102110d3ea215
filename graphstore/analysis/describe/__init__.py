"""What sets each cluster apart, whichever model found it."""
