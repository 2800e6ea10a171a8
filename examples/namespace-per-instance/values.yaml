# For the chart: the Officer in muster may reach its pods in the instances' namespaces.
grants:
  - officer: muster/release-web
    namespaces: [muster-agent-*]
