"""What leads from NumPy's protocols and an array's methods to the public functions."""
