name: coder
description: Reads, writes and runs code step by step, once you approve, and repairs what fails.
pattern: two_agent
participants:
  - CodeGenAgent
approval: each
max_steps: 60
timeout: 1800
budget: {tokens: 3000000, usd: 5}
