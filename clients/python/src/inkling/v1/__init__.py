"""The messages of recognizer.proto. `scripts/lint --fix` generates them."""
