repo:
  namespace: tally
  api: v2.0
