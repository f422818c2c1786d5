"""Which task, network, learner and settings make each named run."""
