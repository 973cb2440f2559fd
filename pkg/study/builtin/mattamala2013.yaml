# Mattamala (2013): Levenberg-Marquardt on pendigits with 1, 5, 13, 20 and 26 hidden neurons
name: mattamala2013
protocol: mattamala2013
seed: 1
replicates: 15
datasets:
  - uci: pendigits
network: {hidden: [13]}
methods:
  - control # the paper's best size
  - {use: fixed, name: h1, hidden: [1]}
  - {use: fixed, name: h5, hidden: [5]}
  - {use: fixed, name: h20, hidden: [20]}
  - {use: fixed, name: h26, hidden: [26]}
