"""The claims of both papers, each beside what we measure."""
