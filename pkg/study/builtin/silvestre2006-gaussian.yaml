# Silvestre and Ling (2006): seven ways to prune neurons, on five Gaussian problems
name: silvestre2006-gaussian
protocol: silvestre2006
seed: 1
replicates: 7
datasets:
  - {generate: gaussian-1, hidden: [33]}
  - {generate: gaussian-2, hidden: [33]}
  - {generate: gaussian-3, hidden: [28]}
  - {generate: gaussian-4, hidden: [41]}
  - {generate: gaussian-5, hidden: [38]}
methods:
  - control
  - brute-force
  - train-error
  - unit-obd
  - saliency
  - activity
  - least-squares
  - signed-activity
