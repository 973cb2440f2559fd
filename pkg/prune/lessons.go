package prune

import (
	"math/rand/v2"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

const (
	blendReach  = 0.4     // a blend lies at most this far from its row towards another
	blendSwaps  = 20      // and one in so many of its inputs comes from yet another row
	blendValues = 1 << 21 // most inputs in all blends together
)

// lessons are the rows that a student learns from. They lose the inputs that it has no more use for.
type lessons struct {
	dataset.Set
	inputs int   // of the whole net
	kept   []int // which of them the rows still have
}

// makeLessons returns, in random order, the training rows, with
// targets halfway between the truth and the teacher's outputs, and blends of them, with the teacher's.
// Blends show the teacher's function between the rows, where a small net would otherwise have to guess.
func makeLessons(teacher *mlp.Net, rows *dataset.Set, rng *rand.Rand) *lessons {
	blends := min(max(8*rows.Rows, 1<<12), 1<<14, blendValues/rows.In)
	own := max(blends/4/rows.Rows, 1) * rows.Rows
	s := &lessons{Set: dataset.Set{Rows: own + blends, In: rows.In, Out: rows.Out}, inputs: rows.In}
	for i := range s.inputs {
		s.kept = append(s.kept, i)
	}
	s.X = make([]float32, s.Rows*s.In)
	order, classes := rng.Perm(s.Rows), byClass(rows)
	for r, lesson := range order {
		x, anchor := s.X[r*s.In:][:s.In], lesson%rows.Rows
		if lesson >= own && lesson%4 == 0 && classes != nil { // so that a rare class is not pruned away
			class := classes[rng.IntN(len(classes))]
			anchor = class[rng.IntN(len(class))]
		}
		if copy(x, rows.X[anchor*s.In:]); lesson >= own {
			blend(x, rows, rng)
		}
	}
	s.Y = new(mlp.Workspace).Forward(teacher, s.X, s.Rows)
	for r, lesson := range order {
		if lesson < own {
			for k, truth := range rows.Y[lesson%rows.Rows*s.Out:][:s.Out] {
				s.Y[r*s.Out+k] = (s.Y[r*s.Out+k] + truth) / 2
			}
		}
	}
	return s
}

// narrowed returns a copy of n that takes the lessons' inputs, after dropping
// those that n does not use if they are enough to repay the copying.
func (s *lessons) narrowed(n *mlp.Net) *mlp.Net {
	var used []int // places in s.kept
	for at, input := range s.kept {
		if !allZero(outgoing(n, Unit{0, input})) {
			used = append(used, at)
		}
	}
	if 0 < len(used) && len(used) < s.In*7/8 {
		for r := range s.Rows {
			for i, at := range used {
				s.X[r*len(used)+i] = s.X[r*s.In+at]
			}
		}
		for i, at := range used {
			s.kept[i] = s.kept[at]
		}
		s.In, s.kept, s.X = len(used), s.kept[:len(used)], s.X[:s.Rows*len(used)]
	}
	var dropped []Unit
	for input := range s.inputs {
		if _, kept := slices.BinarySearch(s.kept, input); !kept {
			dropped = append(dropped, Unit{0, input})
		}
	}
	return RemoveUnits(n, dropped...)
}

// widened is the inverse of narrowed.
func (s *lessons) widened(n *mlp.Net) *mlp.Net {
	wide := mlp.New(slices.Concat([]int{s.inputs}, n.Sizes[1:]), n.Acts)
	from, to := n.Layer(0), wide.Layer(0)
	for j := range to.Out {
		for at, input := range s.kept {
			to.Row(j)[input] = from.Row(j)[at]
		}
		to.Row(j)[to.In] = from.Row(j)[from.In]
	}
	copy(wide.W[len(to.W):], n.W[len(from.W):])
	return withoutZeros(wide)
}

func blend(x []float32, rows *dataset.Set, rng *rand.Rand) {
	other, reach := rows.X[rng.IntN(rows.Rows)*rows.In:][:len(x)], blendReach*rng.Float32()
	for i := range x {
		x[i] += reach * (other[i] - x[i])
	}
	for range (len(x) + rng.IntN(blendSwaps)) / blendSwaps {
		i := rng.IntN(len(x))
		x[i] = rows.X[rng.IntN(rows.Rows)*rows.In+i]
	}
}

// byClass lists the rows of each class that has any. It is nil for regression.
func byClass(rows *dataset.Set) (classes [][]int) {
	place := map[int32]int{}
	for r, class := range rows.Class {
		if _, ok := place[class]; !ok {
			place[class], classes = len(classes), append(classes, nil)
		}
		classes[place[class]] = append(classes[place[class]], r)
	}
	return classes
}
