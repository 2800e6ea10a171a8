"""Brings up a cluster with a kubelet, and drives it."""
