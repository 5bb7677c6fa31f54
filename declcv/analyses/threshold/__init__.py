"""What the threshold achieves on the out-of-fold predictions, and the net benefit of acting on them."""
