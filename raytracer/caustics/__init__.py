"""Light that comes by mirrors and glass: photons that scout for it, and the solver that joins it to a receiver."""
