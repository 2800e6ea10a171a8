"""Builds the image and installs the chart: the steps that the Makefile and the end-to-end suite share."""
