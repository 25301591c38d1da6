"""What the company has taught the crew: notes that people approve, and the operator's skills."""
