package dataset

import "slices"

// A Description is how one column was read.
type Description struct {
	Name     string    `json:"name"`
	Kind     Kind      `json:"kind"`
	Missing  int       `json:"missing"`            // cells of the training file
	Dropped  string    `json:"dropped,omitempty"`  // why an unused column is left out
	Constant bool      `json:"constant,omitempty"` // in the training file
	Levels   []string  `json:"levels,omitempty"`
	Range    []float32 `json:"range,omitempty"` // the least and greatest of a number, a date or a target
	Mean     *float64  `json:"mean,omitempty"`
}

// Describe reports on every column of the training file.
func (t *Table) Describe() []Description {
	all := make([]Description, len(t.Columns))
	for j, c := range t.Columns {
		all[j] = Description{Name: c.Name, Kind: c.Kind, Levels: c.Levels}
		if t.origins != nil {
			o := t.origins[j]
			all[j].Missing, all[j].Dropped, all[j].Constant = o.missing, o.dropped, o.constant
		}
	}
	summarise := func(d *Description, s spread) {
		if d.Kind != Category {
			d.Range, d.Mean = []float32{s.low, s.high}, new(s.mean())
		}
	}
	rows := allRows(t.Rows)
	for k, s := range spreads(rows, t.cells, len(t.features)) {
		summarise(&all[t.features[k]], s)
	}
	for k, s := range spreads(rows, t.targets, len(t.Targets)) {
		if j := slices.IndexFunc(all, func(d Description) bool { return d.Name == t.Targets[k] }); j >= 0 {
			summarise(&all[j], s)
		}
	}
	return all
}

func allRows(n int) []int32 {
	rows := make([]int32, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
