"""What all compiled code shares: how it is compiled and cached, and vector instructions."""
