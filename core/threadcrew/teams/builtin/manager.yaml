name: manager
description: A manager splits the task between a coder and a writer, and assembles the answer.
pattern: hierarchical
admin: Manager
participants:
  - {name: Manager, type: SupervisorAgent, system_message: You manage a small team.}
  - {name: Coder, type: CodeGenAgent, description: calculates and draws charts with code}
  - {name: Writer, type: ConversationAgent, description: writes and explains in plain words}
max_rounds: 16
max_steps: 60
timeout: 1800
budget: {tokens: 3000000, usd: 5}
