"""The websites that show the widget: who their visitors are, and what they may do and see."""
