"""Networks as pure functions of weights and inputs, written in `autograd.numpy`."""
