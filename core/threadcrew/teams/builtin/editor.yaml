name: editor
description: >-
  A writer drafts a job proposal and a strict critic holds it to a rubric. Begin with
  "Critique:" to have your own draft read.
pattern: group
participants:
  - name: Writer
    type: ConversationAgent
    system_message: >-
      You write short job proposals in the first person. Open with the client's problem, and
      claim only what you know of the person. If they give any facts about themselves, use
      those and nothing from the profile, which is only an example.
    reference_file: editor-profile.md
    asks_questions: false  # Its closing question is for the client.
  - name: Critic
    type: CriticAgent
    system_message: You are a strict editor of job proposals.
    reference_file: editor-profile.md
checks:
  - name: proposal rubric
    rubric:
      min_words: 30
      max_words: 150
      length_on_request: true
      banned_phrases:
        - Dear Sir
        - I am writing to
        - I am excited
        - I'm excited
        - passionate
        - perfect fit
        - hard worker
      ends_with_question: true
      judged:
        - It speaks to this client's problem, not to any job.
        - >-
          It gives one concrete fact about the person, and invents none. If they gave facts of
          their own, it uses those and nothing from the profile.
max_iterations: 3
