"""Random kernels, run under every tier and as plain C, which must all agree bit for bit."""
