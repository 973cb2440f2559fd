# The problems of Silvestre and Ling (2006) under poda's own defaults
name: silvestre2006-defaults
seed: 1
replicates: 20
datasets:
  - generate: gaussian-1
  - generate: gaussian-2
  - generate: gaussian-3
  - generate: gaussian-4
  - generate: gaussian-5
  - uci: thyroid
