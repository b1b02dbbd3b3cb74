"""The mean over a pixel's square.

The square is cut along every edge that crosses it, into cells in which the radiance is smooth. Each cell is integrated
by rules that estimate their own error, and is divided until that is small.
"""
