"""Reading what users hand us and writing what they take away. Every file's world is LPS millimetres."""
