package prune

import (
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

func init() {
	register("obs", "Optimal Brain Surgeon: a weight goes and all others adjust", Weights, OBS{Alpha: 1e-4, Refresh: 0.02})
}

// OBS is the Optimal Brain Surgeon of Hassibi and Stork (1993). With B = (J′J + αI)⁻¹ over the
// live weights, weight i scores w_i²/(2 B_ii), and its removal takes w_i B[:,i]/B_ii from w.
// B is computed at most once a step, and updated by rank one for each removal in between.
type OBS struct {
	Alpha   float64 `json:"alpha" min:"0" doc:"added to the Hessian's diagonal; larger values make smaller, safer adjustments"`
	Retrain bool    `json:"retrain" doc:"retrain after the adjustment"`
	Refresh float64 `json:"refresh" min:"0" max:"1" doc:"the Hessian is computed again once this share of the weights has gone; 0 for every step"`

	op    operation
	serve *mlp.Net // the net that op still describes, if any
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

func (OBS) memory(sizes []int) int64 { return solverMemory(mlp.Parameters(sizes)) }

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
func (m *OBS) Cut(v *View) (cut Cut, err error) {
	if m.serve != v.Net {
		if m.op, err = operate(v, m.Alpha); err != nil {
			return Cut{}, err
		}
	}
	op, n, links := m.op, masked(v.Net, nil), countLinks(v.Net)
	for range v.Count {
		lowest, least := -1, math.Inf(1)
		for i, place := range op.places {
			if cost := op.cost(i, float64(op.weights[i])); n.Live[place] && (lowest < 0 || cost < least) && links.spare(place) {
				lowest, least = i, cost
			}
		}
		op.zero(lowest, op.weights)
		links.remove(op.places[lowest])
		n.Live[op.places[lowest]] = false
	}
	op.store(n).Mask()
	cut = Cut{Net: Fold(n), Training: v.retrainingIf(m.Retrain)}
	if m.serve = nil; slices.Equal(cut.Net.W, n.W) && float64(len(op.fixed)) < m.Refresh*float64(len(op.places)) {
		m.serve = cut.Net
	}
	return cut, nil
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
	full := gaussNewton.WeightedMatrix(v.ctx, v.Net, v.Train, v.classWeights())
	if err := v.ctx.Err(); err != nil {
		return op, err
	}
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
