name: devops
description: >-
  Writes a shell script and tries it in the sandbox. One that needs a real server is
  syntax-checked and delivered with usage notes.
pattern: two_agent
participants:
  - name: DevOps
    type: CodeGenAgent
    system_message: >-
      You write safe shell scripts. Start with `set -euo pipefail`, quote variables, take secrets
      from the environment, and give other settings a safe default so that the script runs without
      arguments. Only the working folder is writable.
output: {language: bash}
max_steps: 30
timeout: 1200
budget: {tokens: 1000000, usd: 3}
