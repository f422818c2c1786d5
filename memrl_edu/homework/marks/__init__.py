"""grades.csv: what the instructor types into it, and the rows that are written back."""
