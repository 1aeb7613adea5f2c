"""The built-in plugins. They use the public API of msensemble and nothing else."""
