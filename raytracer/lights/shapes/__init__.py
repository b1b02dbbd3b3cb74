"""One module a shape of light. Each works in the light's own axes, on four points at a time, and has:

`prepare(light, context)`, which chooses a method for one receiver;
`sample(light, context, numbers)`, which draws point sources;
`meet(light, context, directions)`, which finds the same sources along given rays, for the camera and for BRDF samples.
"""
