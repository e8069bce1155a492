"""Watches system calls, and reads what the kernel tells of processes."""
