# Gaona and Ballesteros (2012): XOR by back-propagation, weight decay, OBS, and both
name: gaona2012
protocol: gaona2012
seed: 1
replicates: 200
datasets:
  - generate: xor
network: {hidden: [4]}
methods:
  - control
  - {use: fixed, name: backprop-2, hidden: [2]}
  - {use: control, name: decay, training: &decay {penalty: decay}}
  - use: unit-magnitude
    name: decay-cut
    training: *decay
    retraining: {max_epochs: 0}
    select: {neurons: 2}
  - obs
  - {use: obs, name: decay-obs, training: *decay}
