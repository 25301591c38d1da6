name: backup
description: A backup script, proved by restoring what it made.
participants: [CodeGenAgent]
output: {language: bash}
checks:
  - lint: true
  - name: the backup restores
    command: mkdir /tmp/restored && tar -xf backup.tar.gz -C /tmp/restored && diff -r examples /tmp/restored/examples
