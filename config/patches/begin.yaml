# Gives a provider object the empty spec.patches that the other files append to.
# List it first, and leave it out if the object has patches already: it would replace them.
- op: add
  path: /spec/patches
  value: []
