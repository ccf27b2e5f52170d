"""The methods of Pourtaherian's 2013 thesis and of the 2017 paper, as stages and recipes.

The stages work on upright volumes: k runs along the beam, and each index along j is one frame.
"""
