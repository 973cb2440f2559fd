# Silvestre and Ling (2006) in full: the Gaussian problems, thyroid, and semeion in place of the private signatures
name: silvestre2006
protocol: silvestre2006
seed: 1
replicates: 7
datasets:
  - {generate: gaussian-1, hidden: [33]}
  - {generate: gaussian-2, hidden: [33]}
  - {generate: gaussian-3, hidden: [28]}
  - {generate: gaussian-4, hidden: [41]}
  - {generate: gaussian-5, hidden: [38]}
  - {uci: thyroid, hidden: [35]}
  - {uci: semeion, hidden: [83]}
methods:
  - control
  - brute-force
  - train-error
  - unit-obd
  - saliency
  - activity
  - least-squares
  - signed-activity
