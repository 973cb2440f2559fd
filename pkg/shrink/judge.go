package shrink

import (
	"cmp"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

const (
	// spendable is the share of the tolerance that a net may cost on the folds. Taking the smallest
	// of many that pass favours luck, and the rest of the tolerance is left for that.
	spendable = 0.9
	// maxStray is how many times further from its reference a net may be than its likes in the folds are from theirs.
	maxStray = 1.5
	// strayRows is the most training rows that this distance is measured on.
	strayRows = 4096
	// A reference recognises a class if it gets this share of its rows right, and a net keeps
	// the class if it gets keptRecall of as many, less one row.
	recognisedRecall, keptRecall = 0.2, 0.75
)

// A Candidate is one net of the race, trained on all the training rows.
type Candidate struct {
	Racer   string
	Net     *mlp.Net
	Cost    float64 // the rise in error that the folds put on this racer at this size, in the tolerance's units
	Refusal Refusal // empty for a net that qualifies
}

// A Refusal is why a net does not qualify.
type Refusal string

// The refusals.
const (
	TooCostly  Refusal = "over the tolerance"
	LosesClass Refusal = "loses a class"
	Strays     Refusal = "fits worse than its like in the folds"
)

// A judge weighs the nets trained on all rows by those of the folds. It never sees test rows.
type judge struct {
	tolerance float64
	all       *replicate
	folds     []*replicate

	validation  []answers // each fold's reference's
	training    []answers // each replicate's reference's, on its first rows
	rows, right []int     // of each class: those that the references are judged on, and those they got right
	heldOut     []bool    // whether those are validation rows; a very rare class may have none
	trainRows   []int     // of each class, among all training rows
}

func newJudge(replicates []*replicate, tolerance float64) *judge {
	j := &judge{tolerance: tolerance, all: replicates[0], folds: replicates[1:]}
	for _, r := range replicates {
		first := *r.Train
		first.Rows = min(first.Rows, strayRows)
		j.training = append(j.training, answer(r.reference(), &first))
	}
	j.rows, j.trainRows = make([]int, j.all.Train.Out), countClasses(nil, j.all.Train)
	for i, fold := range j.folds {
		j.validation = append(j.validation, answer(fold.reference(), fold.Validation))
		j.rows, j.right = countClasses(j.rows, fold.Validation), j.validation[i].countRight(j.right)
	}
	trainRight := answer(j.all.reference(), j.all.Train).countRight(nil)
	for class, rows := range j.rows {
		if j.heldOut = append(j.heldOut, rows > 0); rows == 0 {
			j.rows[class], j.right[class] = j.trainRows[class], trainRight[class]
		}
	}
	return j
}

func countClasses(counts []int, s *dataset.Set) []int {
	if counts == nil {
		counts = make([]int, s.Out)
	}
	for _, class := range s.Class {
		counts[class]++
	}
	return counts
}

// candidates judges the nets of one method's path, down to the size at which most folds gave up.
func (j *judge) candidates(method int, name string) (list []Candidate) {
	if slices.ContainsFunc(j.folds, func(fold *replicate) bool { return len(fold.paths[method]) == 0 }) {
		return nil
	}
	for _, n := range j.all.paths[method] {
		var c comparison
		gaveUp := 0
		likes := make([]*mlp.Net, len(j.folds))
		for i, fold := range j.folds {
			likes[i] = noLarger(fold.paths[method], n.Weights())
			c.add(answer(likes[i], fold.Validation), j.validation[i])
			if likes[i].Weights() > n.Weights() {
				gaveUp++
			}
		}
		if 2*gaveUp > len(likes) && len(list) > 0 {
			break
		}
		list = append(list, Candidate{name, n, c.cost(), j.refusal(n, likes, &c)})
	}
	return list
}

// noLarger returns the path's first net of at most so many weights, or else the one at which it gave up.
func noLarger(path []*mlp.Net, weights int) *mlp.Net {
	if i := slices.IndexFunc(path, func(n *mlp.Net) bool { return n.Weights() <= weights }); i >= 0 {
		return path[i]
	}
	return path[len(path)-1]
}

func (j *judge) refusal(n *mlp.Net, likes []*mlp.Net, c *comparison) Refusal {
	if !(c.cost() <= spendable*j.tolerance) {
		return TooCostly
	}
	if !c.regression && j.losesClass(n, c.right) {
		return LosesClass
	}
	usual := 0.0
	for i, like := range likes {
		usual += distance(like, j.training[i+1]) / float64(len(likes))
	}
	const negligible = 1e-9
	if !(distance(n, j.training[0]) <= maxStray*usual+negligible) {
		return Strays
	}
	return ""
}

// losesClass reports whether n, on the training rows, or its likes, which got
// foldRight validation rows right, give up a class that the reference recognises.
func (j *judge) losesClass(n *mlp.Net, foldRight []int) bool {
	trainRight := answer(n, j.all.Train).countRight(nil)
	for class, right := range j.right {
		recall := float64(right) / float64(j.rows[class])
		keeps := func(got, rows int) bool { return got > 0 && float64(got+1) >= keptRecall*recall*float64(rows) }
		if recall >= recognisedRecall &&
			(!keeps(trainRight[class], j.trainRows[class]) || j.heldOut[class] && !keeps(foldRight[class], j.rows[class])) {
			return true
		}
	}
	return false
}

// distance returns the mean squared distance of n's outputs from its reference's.
func distance(n *mlp.Net, reference answers) (mean float64) {
	a := answer(n, reference.Set)
	for r := range a.Rows {
		mean += a.squared(r, reference.outputs) / float64(a.Rows)
	}
	return mean
}

// smallest returns the qualifying candidate with the fewest weights, the less costly on ties, or nil.
func smallest(candidates []Candidate) *Candidate {
	var best *Candidate
	for i, c := range candidates {
		if c.Refusal == "" && (best == nil || cmp.Or(cmp.Compare(c.Net.Weights(), best.Net.Weights()), cmp.Compare(c.Cost, best.Cost)) < 0) {
			best = &candidates[i]
		}
	}
	return best
}
