"""Works out how to read people's files, for the agents' previews and for SQL's tables.

Unlike the runner, it imports the sandbox's packages.
"""
