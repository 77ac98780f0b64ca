---
# Kept byte for byte.
machine:
  nodeLabels:   {site: eu}

