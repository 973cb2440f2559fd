// Package train fits nets to data.
//
// Every trainer minimises E + λR. The loss E is summed over the rows and follows
// the last layer: cross-entropy for softmax, otherwise half the squared error.
// R is an optional penalty.
package train

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// The algorithms.
const (
	Auto               = "auto"
	Backprop           = "backprop"
	BatchBackprop      = "batch-backprop"
	LevenbergMarquardt = "levenberg-marquardt"
	SCG                = "scg"
	Rprop              = "rprop"
	LBFGS              = "lbfgs"
	Adam               = "adam"
)

// Algorithms returns the names that Config.Algorithm accepts.
func Algorithms() []string {
	return []string{Auto, Backprop, BatchBackprop, LevenbergMarquardt, SCG, Rprop, LBFGS, Adam}
}

// A Config says how to train. Start from Defaults or from a paper's protocol.
type Config struct {
	Algorithm string `json:"algorithm" enum:"auto,backprop,batch-backprop,levenberg-marquardt,scg,rprop,lbfgs,adam" doc:"the trainer; auto picks one by the problem's size"`

	MaxEpochs          int     `json:"max_epochs" min:"0" doc:"stop after this many passes over the rows, or iterations"`
	GradientNorm       float64 `json:"gradient_norm" min:"0" doc:"stop when the gradient's norm is at most this; 0 turns the rule off"`
	ErrorChange        float64 `json:"error_change" min:"0" doc:"stop when an epoch changes the loss by less than this share of it; 0 turns the rule off"`
	ValidationFailures int     `json:"validation_failures" min:"0" doc:"stop after this many epochs without a new best validation loss, and keep the best weights; 0 turns the rule off"`

	LearningRate  float64 `json:"learning_rate" min:"0" doc:"step size of backprop, batch-backprop and adam; 0 lets auto pick"`
	Momentum      float64 `json:"momentum" min:"0" max:"1" doc:"share of the last step that backprop and batch-backprop repeat; adam's first decay rate"`
	Average       bool    `json:"average" doc:"batch-backprop steps along the mean gradient of the rows, not their sum"`
	BatchSize     int     `json:"batch_size" min:"0" doc:"rows per step of adam; 0 picks by the number of rows"`
	Anneal        bool    `json:"anneal" doc:"adam lowers its learning rate in a straight line, to 0 at max_epochs"`
	Mu            float64 `json:"mu" min:"0" doc:"first damping of levenberg-marquardt"`
	ResidualScale float64 `json:"residual_scale" min:"0" doc:"levenberg-marquardt multiplies residuals by this; 0.5 measures ±1 targets in 0/1 units"`

	Penalty        Penalty   `json:"penalty" doc:"a term added to the loss that favours small or few weights"`
	AutoDecay      float64   `json:"auto_decay" min:"0" doc:"multiplies the weight decay that auto chooses when no penalty is named; 0 turns it off"`
	ClassWeights   []float64 `json:"class_weights" min:"0" doc:"how much a row of each class counts in the loss, in the classes' order"`
	BalanceClasses bool      `json:"balance_classes" doc:"weight rows so that every class counts the same in the loss"`
}

// Defaults returns settings for an algorithm that suit z-scored inputs.
func Defaults(algorithm string) Config {
	c := Config{Algorithm: algorithm, MaxEpochs: 1000, ValidationFailures: 40, Mu: 10, ResidualScale: 1, Penalty: noPenalty}
	switch algorithm {
	case Auto:
		c.MaxEpochs, c.ErrorChange, c.Momentum, c.AutoDecay = 300, 1e-6, 0.9, 1
	case Backprop:
		c.MaxEpochs, c.LearningRate = 500, 0.01
	case BatchBackprop:
		c.MaxEpochs, c.ValidationFailures = 3000, 100
		c.LearningRate, c.Momentum, c.Average = 0.05, 0.9, true
	case LevenbergMarquardt:
		c.MaxEpochs, c.ValidationFailures, c.GradientNorm = 200, 6, 1e-7
	case SCG, Rprop, LBFGS:
		c.GradientNorm = 1e-7
	case Adam:
		c.MaxEpochs, c.LearningRate, c.Momentum = 300, 0.005, 0.9
	}
	return c
}

// Silvestre2006 returns the training of Silvestre and Ling (2006): online
// back-propagation until the gradient summed over an epoch is small.
func Silvestre2006() Config {
	c := Defaults(Backprop)
	c.LearningRate, c.Momentum = 0.9, 0
	c.MaxEpochs, c.GradientNorm, c.ErrorChange, c.ValidationFailures = 5000, 0.05, 0, 0
	return c
}

// Mattamala2013 returns the training of Mattamala (2013): Levenberg-Marquardt
// with MATLAB's defaults, for tanh outputs with ±1 targets.
func Mattamala2013() Config {
	c := Defaults(LevenbergMarquardt)
	c.Mu, c.ResidualScale, c.Penalty = 1e-3, 0.5, noPenalty
	c.MaxEpochs, c.GradientNorm, c.ErrorChange, c.ValidationFailures = 1000, 1e-7, 0, 6
	return c
}

// Gaona2012 returns the training of Gaona and Ballesteros (2012): batch
// back-propagation on the summed gradient. A penalty, if one is named, has the
// paper's strength and covers the biases.
func Gaona2012() Config {
	c := Defaults(BatchBackprop)
	c.LearningRate, c.Momentum, c.Average = 0.7, 0, false
	c.MaxEpochs, c.GradientNorm, c.ErrorChange, c.ValidationFailures = 10000, 0, 0, 0
	c.Penalty.Strength, c.Penalty.Biases = 0.0005, true
	return c
}

// Validate reports settings that no net could be trained with.
func (c Config) Validate() error {
	if !slices.Contains(Algorithms(), c.Algorithm) {
		return fmt.Errorf("unknown algorithm %q: use one of %s", c.Algorithm, strings.Join(Algorithms(), ", "))
	}
	numbers := append([]float64{
		float64(c.MaxEpochs), float64(c.ValidationFailures), float64(c.BatchSize), c.GradientNorm, c.ErrorChange,
		c.LearningRate, c.Momentum, c.Mu, c.ResidualScale, c.Penalty.Strength, c.Penalty.Scale, c.AutoDecay,
	}, c.ClassWeights...)
	stepped := c.Algorithm == Backprop || c.Algorithm == BatchBackprop || c.Algorithm == Adam
	switch {
	case slices.ContainsFunc(numbers, func(v float64) bool { return !(v >= 0) || math.IsInf(v, 0) }):
		return errors.New("every training setting must be finite and not negative")
	case stepped && c.LearningRate == 0:
		return fmt.Errorf("%s needs a learning_rate above 0", c.Algorithm)
	case c.Momentum >= 1:
		return errors.New("momentum must be below 1, or steps never die away")
	case c.Algorithm == LevenbergMarquardt && (c.Mu == 0 || c.ResidualScale == 0):
		return errors.New("levenberg-marquardt needs mu and residual_scale above 0")
	case c.BalanceClasses && len(c.ClassWeights) > 0:
		return errors.New("give class_weights or balance_classes, not both")
	case len(c.ClassWeights) > 0 && slices.Max(c.ClassWeights) == 0:
		return errors.New("class_weights are all 0, so no row would count")
	}
	return c.Penalty.Validate()
}
