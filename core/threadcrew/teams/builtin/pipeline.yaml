name: pipeline
description: Requirements, code, tests, repair and documentation, one stage after another.
pattern: sequential
participants:
  - name: Planner
    type: ConversationAgent
    system_message: >-
      You turn a request into at most five short requirements, as a list. Name the function to
      write and its edge cases. Do not write code.
  - {name: Coder, type: CodeGenAgent}
  - {name: Tester, type: TestGenAgent}
  - {name: Repairer, type: CodeRepairAgent}
  - {name: Documenter, type: DocGenAgent}
max_rounds: 16
attached_tests: true
max_steps: 100
timeout: 2400
budget: {tokens: 4000000, usd: 8}
