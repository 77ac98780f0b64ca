# Tolerate one more taint. The shipped tolerations stay.
- op: add
  path: /spec/patches/-
  value:
    target:
      kind: Deployment
    patch: |
      - op: add
        path: /spec/template/spec/tolerations/-
        value: {key: dedicated, operator: Equal, value: platform, effect: NoSchedule}
