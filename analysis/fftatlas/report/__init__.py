"""What the command line prints: a view of each answer for people, and JSON for programs."""
