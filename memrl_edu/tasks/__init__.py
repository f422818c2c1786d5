"""What is to be learned. A task steps a batch of episodes as arrays; one episode is a batch of one."""
