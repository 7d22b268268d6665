"""Hosted and GPU-served models, each through its vendor's own SDK. An SDK is imported when it is opened."""
