"""Where model-written code runs. It never runs anywhere else."""
