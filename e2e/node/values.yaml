hq:
  enabled: true
fenceSeconds: 3
networkPolicy:
  enabled: true
