"""Running the cells of a notebook in a separate, confined process."""
