"""Telling links and buttons that change something on a site from those that only show a page."""

from syndscrapy.policy.actions.judge import Control, action_of, may_act

__all__ = ["Control", "action_of", "may_act"]
