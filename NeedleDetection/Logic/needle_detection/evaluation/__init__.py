"""How well a method does on volumes whose needles are known."""
