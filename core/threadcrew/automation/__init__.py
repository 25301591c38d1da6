"""Work that repeats: recipes, schedules and outgoing webhooks."""
