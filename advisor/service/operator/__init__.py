"""What an operator asks of the running daemon: mutes, and a test alert."""
