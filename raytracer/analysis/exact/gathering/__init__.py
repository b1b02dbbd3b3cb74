"""The direct light at one point, summed over the lights and integrated over each."""
