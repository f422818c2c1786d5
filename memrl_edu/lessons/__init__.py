"""What the notebooks lean on: checks for "your turn" cells, and a module of widgets for each lesson."""
