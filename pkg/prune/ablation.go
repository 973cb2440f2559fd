package prune

import (
	"errors"

	"github.com/poda-mlp/poda/pkg/dataset"
)

func init() {
	register("brute-force", "rise in training loss when a neuron is silenced (FBI)", Neurons, BruteForce{})
	register("train-error", "rise in training error when a neuron is silenced (REAT)", Neurons, TrainError{})
	register("validation-error", "rise in validation error when a neuron is silenced (REAV)", Neurons, ValidationError{})
}

// BruteForce scores neuron j by E(z_j = 0) − E on the training rows (Silvestre and Ling, 2006).
type BruteForce struct{}

// Score implements Criterion.
func (BruteForce) Score(dst []float64, v *View) error {
	units := Units(v.Net)
	for b := range v.Blocks() {
		loss := b.Loss()
		for j, u := range units {
			dst[j] += b.LossWithout(u) - loss
		}
	}
	return nil
}

// TrainError scores neuron j by error(z_j = 0) − error on the training rows (Silvestre and Ling, 2006).
type TrainError struct{}

// Score implements Criterion.
func (TrainError) Score(dst []float64, v *View) error {
	errorRise(dst, v, v.Train)
	return nil
}

// ValidationError is TrainError on the validation rows.
type ValidationError struct{}

// Score implements Criterion.
func (ValidationError) Score(dst []float64, v *View) error {
	errorRise(dst, v, v.Validation)
	return nil
}

// Check implements Checker.
func (ValidationError) Check(s Shape) error {
	if s.ValidationRows == 0 {
		return errors.New("needs validation rows and there are none; set split.validation above 0, or use train-error")
	}
	return nil
}

// errorRise sets dst to the rise in the error on the rows when each neuron is silenced.
func errorRise(dst []float64, v *View, rows *dataset.Set) {
	units, whole := Units(v.Net), 0.0
	for b := range v.blocks(v.Net, rows) {
		whole += b.mistakes(&b.batch)
		for j, u := range units {
			dst[j] += b.mistakes(b.without(u))
		}
	}
	for j, mistakes := range dst {
		dst[j] = errorOf(mistakes, rows) - errorOf(whole, rows)
	}
}
