"""Where one view lies in another: propose, refine on both bands, verify."""
