package prune

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/internal/kernel"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func init() {
	register("obs", "Optimal Brain Surgeon: a weight goes and all others adjust", Weights, OBS{Alpha: 1e-4})
	register("unit-obs", "Optimal Brain Surgeon on all of a neuron's outgoing weights", Neurons, UnitOBS{Alpha: 1e-4})
}

// OBS is the Optimal Brain Surgeon of Hassibi and Stork (1993). With B = (J′J + αI)⁻¹ over the
// live weights, weight i scores w_i²/(2 B_ii), and its removal takes w_i B[:,i]/B_ii from w.
// B is computed once a step, and updated by rank one for each removal within it.
type OBS struct {
	Alpha   float64 `json:"alpha" min:"0" doc:"added to the Hessian's diagonal; larger values make smaller, safer adjustments"`
	Retrain bool    `json:"retrain" doc:"retrain after the adjustment"`
}

// maxSurgeonWeights bounds the full Hessian: its memory grows with the square of the weights, and its inverse with the cube.
const maxSurgeonWeights = 6000

func checkHessian(s Shape, instead string) error {
	if count := mlp.Parameters(s.Sizes); count > maxSurgeonWeights {
		return tooLarge(count, "weights", maxSurgeonWeights, instead)
	}
	return nil
}

// Check implements Checker.
func (OBS) Check(s Shape) error { return checkHessian(s, "obd or magnitude") }

// Score implements Criterion.
func (m OBS) Score(dst []float64, v *View) error {
	op, err := operate(v, m.Alpha)
	if err != nil {
		return err
	}
	for i, place := range op.places {
		dst[place] = op.cost(i, float64(op.weights[i]))
	}
	return nil
}

// Cut implements Method.
func (m OBS) Cut(v *View) (Cut, error) {
	op, err := operate(v, m.Alpha)
	if err != nil {
		return Cut{}, err
	}
	links, gone := countLinks(v.Net), make([]bool, len(op.places))
	var removed []int
	for range v.Count {
		lowest, least := -1, math.Inf(1)
		for i, w := range op.weights {
			if cost := op.cost(i, float64(w)); !gone[i] && links.spare(op.places[i]) && (lowest < 0 || cost < least) {
				lowest, least = i, cost
			}
		}
		op.zero(lowest, op.weights)
		links.remove(op.places[lowest])
		gone[lowest], removed = true, append(removed, op.places[lowest])
	}
	return Cut{Net: RemoveWeights(op.store(v.Net.Clone()), removed...), Training: v.retrainingIf(m.Retrain)}, nil
}

// An operation is a surgeon at work on a net's live weights.
type operation struct {
	*surgeon
	weights []float32
	places  []int // of each in the net's W
}

func operate(v *View, alpha float64) (op operation, err error) {
	for place, w := range v.Net.W {
		if live(v.Net, place) {
			op.weights, op.places = append(op.weights, w), append(op.places, place)
		}
	}
	var gaussNewton train.GaussNewton
	full := gaussNewton.Matrix(v.Net, v.Train)
	hessian := full[:0] // gathered in place: no entry moves to a later one
	for _, row := range op.places {
		for _, column := range op.places {
			hessian = append(hessian, full[row*len(v.Net.W)+column])
		}
	}
	op.surgeon, err = newSurgeon(hessian, len(op.places), alpha)
	return op, err
}

// store writes the weights into n and returns it.
func (op operation) store(n *mlp.Net) *mlp.Net {
	for i, place := range op.places {
		n.W[place] = op.weights[i]
	}
	return n
}

// UnitOBS is OBS on the set Q of a neuron's outgoing weights, after Stahlberger and
// Riedmiller (1997). With f = B[Q,Q]⁻¹ w[Q], the score is w[Q]·f/2 and w loses B[:,Q] f.
type UnitOBS OBS

// Check implements Checker.
func (UnitOBS) Check(s Shape) error { return checkHessian(s, "weighted-least-squares") }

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

// ends returns the units that the weight at this place in W joins. A bias comes from one past its layer's last unit.
func ends(n *mlp.Net, place int) (from, to Unit) {
	layer := 0
	for place >= len(n.Layer(layer).W) {
		place -= len(n.Layer(layer).W)
		layer++
	}
	width := n.Sizes[layer] + 1
	return Unit{layer, place % width}, Unit{layer + 1, place / width}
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
