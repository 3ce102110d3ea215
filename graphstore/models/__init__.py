"""The statistical models: arrays in, arrays out."""
