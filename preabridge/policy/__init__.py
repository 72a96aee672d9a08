"""Suggests privacy policies to a new user, from the demographics and policies of existing users."""

from preabridge.policy.advisor import Advisor, fit, load
from preabridge.policy.validation import evaluate

__all__ = ["Advisor", "evaluate", "fit", "load"]
