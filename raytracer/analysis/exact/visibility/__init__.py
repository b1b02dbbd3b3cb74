"""What can be seen from a point, in float64.

A `View` looks through a window. The contours of objects cross that window as `Edges`, and a sweep cuts it along
them into trapezoids. Nothing begins or ends within a trapezoid, so one ray tells what all of it sees.
An edge too many does no harm; only a missing one would.
"""
