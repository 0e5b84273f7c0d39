"""Gas dynamics on a periodic grid: split sweeps, each a Lagrangian step and a remap.

Forest gas moves at up to thirty times its speed of sound. The Lagrangian step sees only
differences of velocity, so bulk flow cannot heat it; the remap is of seventh order, so bulk
flow hardly blurs it. Lengths are in cells.
"""
