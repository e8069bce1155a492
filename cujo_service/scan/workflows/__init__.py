"""Workflows: what their files say, and how a runner carries out their steps. It knows no ecosystem."""
