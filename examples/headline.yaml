name: headline
description: A headline under a critic.
participants:
  - {name: Writer, type: ConversationAgent, system_message: You write one headline.}
  - {name: Critic, type: CriticAgent}
checks:
  - rubric:
      max_words: 8
      banned_phrases: [revolutionary, game-changing, ultimate]
      judged: [It names a concrete benefit.]
max_iterations: 3
