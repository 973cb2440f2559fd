# poda's defaults on data that had no part in choosing the method or the selection rule.
# scripts/papers.sh runs it beside a link, named data, to PODA_DATA.
name: confirm
seed: 1
replicates: 20
datasets:
  # These had no part in any default.
  - {name: penguins, file: data/wild/penguins.csv, label: species}
  - {name: raisin, file: data/wild/Raisin_Dataset.xlsx, label: Class}
  - {name: maternal-health, file: data/wild/maternal-health-risk.csv, label: RiskLevel}
  - {name: heart, file: data/wild/heart_scale}
  - {name: labor, file: data/wild/labor.arff}
  - {name: australian, file: data/wild/australian-sparse.arff, label: Y}
  # These were among those that set the constants of the trainer auto.
  - {name: titanic, file: data/wild/titanic.csv, label: Survived, drop: [PassengerId, Name, Ticket, Cabin]}
  - {name: credit, file: data/wild/credit.g.arff}
  - {name: red-wine, file: data/wild/winequality-red.csv, label: quality, task: regression}
  - {name: traffic, file: data/wild/sao-paulo-traffic.csv, label: last}
  - uci: optdigits
  - uci: semeion
methods:
  - weighted-least-squares
  - {use: weighted-least-squares, name: wls-one-se, select: one-se}
  - brute-force
  - unit-magnitude
  - random
  - scratch
