"""Publishes an Officer's config: gathers the facts, lets `rollout` decide, and acts."""

from officer_operator.controller.config.reconcile import ConfigOutcome, reconcile_config

__all__ = ["ConfigOutcome", "reconcile_config"]
