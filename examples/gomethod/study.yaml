# go run . run study.yaml
name: gomethod
replicates: 10
datasets:
  - generate: gaussian-1
network: {hidden: [8]}
methods:
  - random
  - outgoing
  - {use: outgoing, name: outgoing-1, power: 1}
