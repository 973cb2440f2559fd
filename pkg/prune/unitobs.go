package prune

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
)

func init() {
	register("unit-obs", "Optimal Brain Surgeon on all of a neuron's outgoing weights", Neurons, UnitOBS{Alpha: 1e-4})
}

// UnitOBS is OBS on the set Q of a neuron's outgoing weights, after Stahlberger and
// Riedmiller (1997). With f = B[Q,Q]⁻¹ w[Q], the score is w[Q]·f/2 and w loses B[:,Q] f.
type UnitOBS struct {
	Alpha   float64 `json:"alpha" min:"0" doc:"as for obs"`
	Retrain bool    `json:"retrain" doc:"retrain after the adjustment"`
}

// Check implements Checker.
func (UnitOBS) Check(s Shape) error { return checkHessian(s, "weighted-least-squares") }

func (UnitOBS) memory(sizes []int) int64 { return OBS{}.memory(sizes) }

// Score implements Criterion.
func (m UnitOBS) Score(dst []float64, v *View) error {
	op, err := operate(v, m.Alpha)
	if err == nil {
		_, leaving := op.byUnit(v.Net)
		op.scoreGroups(dst, leaving)
	}
	return err
}

// Cut implements Method.
func (m UnitOBS) Cut(v *View) (Cut, error) {
	op, err := operate(v, m.Alpha)
	if err != nil {
		return Cut{}, err
	}
	n := v.Net.Clone()
	entering, leaving := op.byUnit(n)
	enteringOf, leavingOf := PerLayer(entering, n), PerLayer(leaving, n)
	done := make([]bool, len(op.places))
	removed := removeInTurn(n, v.Count, func(scores []float64) { op.scoreGroups(scores, leaving) }, func(u Unit) {
		for _, i := range leavingOf[u.Layer][u.Index] {
			op.zero(i, op.weights)
			done[i] = true
		}
		for _, i := range enteringOf[u.Layer][u.Index] { // they can repair nothing any more
			op.fix(i)
			done[i] = true
		}
		for j := range leaving {
			leaving[j] = slices.DeleteFunc(leaving[j], func(i int) bool { return done[i] })
			entering[j] = slices.DeleteFunc(entering[j], func(i int) bool { return done[i] })
		}
	})
	return Cut{Net: RemoveUnits(op.store(n), removed...), Training: v.retrainingIf(m.Retrain)}, nil
}

// byUnit returns the indices of the live weights that enter and leave each hidden neuron.
func (op operation) byUnit(n *mlp.Net) (entering, leaving [][]int) {
	entering, leaving = make([][]int, n.Neurons()), make([][]int, n.Neurons())
	enteringOf, leavingOf := PerLayer(entering, n), PerLayer(leaving, n)
	for i, place := range op.places {
		from, to := ends(n, place)
		if to.Layer < n.Layers() {
			enteringOf[to.Layer][to.Index] = append(enteringOf[to.Layer][to.Index], i)
		}
		if from.Layer > 0 && from.Index < n.Sizes[from.Layer] {
			leavingOf[from.Layer][from.Index] = append(leavingOf[from.Layer][from.Index], i)
		}
	}
	return entering, leaving
}

// scoreGroups sets dst to the model's rise in loss when each group of weights goes to zero.
func (op operation) scoreGroups(dst []float64, groups [][]int) {
	var factor kernel.Cholesky
	var block, w, f []float64
	for j, group := range groups {
		block, w = block[:0], w[:0]
		for _, a := range group {
			w = append(w, float64(op.weights[a]))
			for _, b := range group {
				block = append(block, op.entry(a, b))
			}
		}
		if len(group) == 0 {
			continue
		}
		if !factor.Factor(block, len(group), 0) {
			dst[j] = math.Inf(1)
			continue
		}
		f = append(f[:0], w...)
		factor.Solve(f)
		dst[j] = kernel.Dot(w, f) / 2
	}
}
