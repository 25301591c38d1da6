"""The operator, who holds the admin token and sees everything."""

from threadcrew.teams.people import Person

ADMIN = Person(id="admin", name="Admin", admin=True)
