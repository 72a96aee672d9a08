"""Suggests privacy policies to a new user, from the demographics and policies of existing users.

Example:
    >>> import preabridge as pb
    >>> advisor = pb.policy.fit("demo")  # synthetic users
    >>> advisor.suggest({"age": 27, "gender": "F"})["policy"].tolist()
    ['friends', 'public', 'only me']
"""

from preabridge.policy.advisor import Advisor, fit, load
from preabridge.policy.validation import evaluate

__all__ = ["Advisor", "evaluate", "fit", "load"]
