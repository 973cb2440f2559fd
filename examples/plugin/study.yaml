# poda run study.yaml --plugin variance="python3 score.py"
name: plugin
replicates: 10
datasets:
  - generate: gaussian-1
network: {hidden: [8]}
methods:
  - random
  - {use: plugin, plugin: variance, name: variance}
