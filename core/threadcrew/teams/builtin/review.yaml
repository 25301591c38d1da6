name: review
description: A coder writes, a reviewer approves or sends it back, and you sign off.
pattern: sequential
participants:
  - {name: Coder, type: CodeGenAgent}
  - {name: Reviewer, type: CriticAgent}
human_input_mode: TERMINATE
max_rounds: 12
attached_tests: true
max_steps: 80
timeout: 2400
budget: {tokens: 4000000, usd: 8}
