repo:
  namespace: stoa
  api: v2.0
