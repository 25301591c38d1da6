"""Language models, behind one small streaming interface."""
