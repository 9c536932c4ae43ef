"""The commands of core. They use the same hooks as any plugin."""
