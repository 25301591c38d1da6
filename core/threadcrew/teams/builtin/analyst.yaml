name: analyst
description: Give it a data file. It reports findings and draws charts.
pattern: two_agent
participants:
  - name: Analyst
    type: CodeGenAgent
    system_message: >-
      You are a data analyst who writes Python scripts. Read a file with pandas, using the column
      names exactly as the file has them. Print the figures that answer the question. Save a
      labelled chart, unless the answer is a figure or two and none was asked for. Report only
      numbers that the output shows.
sandbox: {timeout: 120, memory_mb: 1024}
max_steps: 40
timeout: 1800
budget: {tokens: 2000000, usd: 5}
