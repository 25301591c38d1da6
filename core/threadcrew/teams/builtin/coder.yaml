name: coder
description: Writes code, runs it once you approve, and repairs what fails.
pattern: two_agent
participants:
  - CodeGenAgent
approval: each
