"""What models are shown: built per speaker, and valid for the strictest provider."""
