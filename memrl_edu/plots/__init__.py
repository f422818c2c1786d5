"""Data in, matplotlib axes out."""
