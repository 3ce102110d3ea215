"""How good a run is: against known classes, on its own, and beside other methods."""
