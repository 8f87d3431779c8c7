"""Other libraries: their arrays, queues and streams, and what they need to know of ours."""
