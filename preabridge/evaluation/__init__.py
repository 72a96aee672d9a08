"""Metrics, scoring, comparing, statistics, and tables for papers."""
