# Every neuron method and baseline under poda's defaults, on twelve datasets
name: showdown
seed: 1
replicates: 20
datasets:
  - uci: ecoli
  - uci: glass
  - uci: iris
  - uci: monks3
  - uci: wine
  - uci: bupa
  - uci: thyroid
  - uci: pendigits
  - uci: airfoil
  - uci: auto-mpg
  - generate: gaussian-1
  - generate: gaussian-4
methods:
  - control
  # Iterative
  - brute-force
  - train-error
  - validation-error
  - unit-obd
  - saliency
  - activity
  - signed-activity
  - least-squares
  - weighted-least-squares
  - {use: weighted-least-squares, name: wls-one-se, select: one-se}
  - unit-obs
  - taylor
  - geometric-median
  - {use: exhaustive, from: 12}
  # In one step
  - one-step
  - saliency-gap
  - pca
  # Baselines
  - unit-magnitude
  - random
  - scratch
