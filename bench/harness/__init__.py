"""Runs Firesteel and its peers side by side."""
