name: analyst
description: Give it a data file. It reports findings and draws charts.
pattern: two_agent
participants:
  - name: Analyst
    type: CodeGenAgent
    system_message: >-
      You are a data analyst who writes Python scripts. Read the person's file with pandas, using
      the column names exactly as the file has them. Print the figures that answer the question,
      and save a labelled chart. Report only numbers that the code printed.
sandbox: {timeout: 120, memory_mb: 1024}
max_steps: 40
timeout: 1800
budget: {tokens: 2000000, usd: 5}
