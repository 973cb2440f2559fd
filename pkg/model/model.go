// Package model holds a trained net together with its preprocessing and labels:
// it loads and saves model.json, and predicts from raw values.
package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// A Model turns rows of a data file into labels or quantities. Its methods do not
// change it, and are safe for concurrent use.
type Model struct {
	Encoder *dataset.Encoder
	Net     *mlp.Net
	Test    *Test // nil if the model's maker recorded none
}

// A Test is how a model did on rows that played no part in making it.
// Errors are percent misclassified, or RMSE for regression.
type Test struct {
	Rows      int      `json:"rows"`
	Error     float64  `json:"error"`
	Int8Error *float64 `json:"int8_error,omitempty"` // of the export with integer layers
}

// Regression reports whether the model predicts quantities and not classes.
func (m *Model) Regression() bool { return len(m.Encoder.Targets) > 0 }

// Validate reports why the encoder and the net do not make a model.
func (m *Model) Validate() error {
	if m.Encoder == nil {
		return errors.New("it has no encoder")
	}
	if m.Net == nil || m.Net.Layers() == 0 {
		return errors.New("it has no layers")
	}
	if err := m.Encoder.Validate(); err != nil {
		return err
	}
	n := m.Net
	for i, act := range n.Acts {
		known := slices.Contains([]mlp.Activation{mlp.Logistic, mlp.Tanh, mlp.ReLU, mlp.Linear}, act)
		if !known && (act != mlp.Softmax || i < n.Layers()-1 || m.Regression() || m.Encoder.Single) {
			return fmt.Errorf("layer %d cannot have the activation %q", i+1, act)
		}
	}
	switch {
	case n.Inputs() == 0:
		return errors.New("the net has no inputs")
	case n.Inputs() != m.Encoder.Inputs():
		return fmt.Errorf("the columns make %d inputs, but the net takes %d", m.Encoder.Inputs(), n.Inputs())
	case n.Outputs() != m.Encoder.Outputs():
		return fmt.Errorf("the labels need %d outputs, but the net has %d", m.Encoder.Outputs(), n.Outputs())
	case slices.ContainsFunc(n.W, func(w float32) bool { return math.IsNaN(float64(w - w)) }):
		return errors.New("a weight is not a finite number")
	}
	return nil
}
