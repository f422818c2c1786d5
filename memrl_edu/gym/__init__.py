"""Our tasks as Gymnasium environments, and Gymnasium's environments as our tasks."""
