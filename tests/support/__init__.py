"""What the tests share, beyond the harness."""
