description: The built-in coder, with more attempts, and time for a model on a CPU.
participants:
  - {type: CodeGenAgent, max_tokens: 1024}
max_iterations: 10
max_rounds: 20
timeout: 3600
sandbox: {timeout: 30}
