# yaml-language-server: $schema=schema.json
# Recurrent networks that balance two poles without seeing any velocity. The problem is in poles.py.
name: poles
plugins: [poles.py]
seeds: 10
budget: {seconds: 60}
problems: [double_pole]
algorithms:
  - {kind: es, weights: true, recurrent: 0.1, functions: [tanh]}
