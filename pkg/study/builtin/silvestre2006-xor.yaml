# Silvestre and Ling (2006), table I and figures 1 and 2: XOR pruned from four neurons to one
name: silvestre2006-xor
protocol: silvestre2006
seed: 1
replicates: 100
datasets:
  - generate: {name: xor, outputs: 2}
network: {hidden: [4], init_scale: 0.5}
# The paper's gradient norm of 0.05 would stop training before any learning; this one fits its table.
training: {max_epochs: 50000, gradient_norm: 0.00018}
methods:
  - control
  - brute-force # the paper's choice: the smallest net with the fewest mistakes
  - {use: brute-force, name: three, select: {neurons: 3}}
  - {use: brute-force, name: two, select: {neurons: 2}}
  - {use: brute-force, name: one, select: {neurons: 1}}
