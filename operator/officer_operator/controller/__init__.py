"""The operator: watches, claims, status, sharding and metrics."""
