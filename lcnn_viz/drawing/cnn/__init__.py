"""The scenes of the Forward, Backward and Train lessons."""
