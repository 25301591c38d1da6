"""Looking after what is stored: retention, deletion, export and import."""
