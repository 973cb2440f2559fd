package cell

import (
	"errors"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// Needs names the user's own code that the cell runs, or is empty. A Runner must offer it.
func (r *Recipe) Needs() string {
	if r.Method == nil {
		return ""
	}
	return r.Method.Needs
}

// Lanes returns how many such cells one job needs at once to keep its core full.
func (r *Recipe) Lanes() int {
	if r.Method == nil {
		return train.Lanes(r.Training, r.sizes())
	}
	return train.Lanes(r.Method.Retraining, r.sizes())
}

// sizes returns those of the largest net that the cell trains.
func (r *Recipe) sizes() []int {
	sizes := r.Network.Sizes
	if r.Method != nil {
		if fixed, ok := r.Method.Options.(*prune.Fixed); ok {
			return fixed.Sizes(sizes[0], sizes[len(sizes)-1])
		}
	}
	return sizes
}

// Memory estimates the bytes that the cell needs.
func (r *Recipe) Memory() int64 {
	sizes, rows := r.sizes(), r.Data.Rows
	training := train.Memory(r.Training, sizes, rows)
	if r.Method != nil {
		training = max(training, train.Memory(r.Method.Retraining, sizes, rows)) + prune.Memory(r.Method.Use, r.Method.Options, sizes)
	}
	return training + r.dataBytes()
}

func (r *Recipe) dataBytes() int64 {
	sizes := r.Network.Sizes
	return 4 * int64(r.Data.Rows) * int64(sizes[0]+sizes[len(sizes)-1])
}

// Limits of a net.
const (
	maxLayers  = 64 // hidden
	maxWeights = 100_000_000
)

// Check reports, before anything is allocated, why the recipe cannot run on these rows.
func (r *Recipe) Check(task dataset.Task, rows dataset.Sizes) error {
	sizes := r.sizes()
	if len(sizes)-2 > maxLayers {
		return fmt.Errorf("%d hidden layers, and the limit is %d", len(sizes)-2, maxLayers)
	}
	if slices.Max(sizes) > maxWeights || mlp.Parameters(sizes) > maxWeights {
		return fmt.Errorf("a net of sizes %v has more than the limit of %d weights", sizes, maxWeights)
	}
	acts := r.Network.acts(len(sizes) - 1)
	check := func(c train.Config) error {
		if task == dataset.Regression && (c.BalanceClasses || len(c.ClassWeights) > 0) {
			return errors.New("class_weights and balance_classes need classes, and this is regression")
		}
		return train.Check(c, sizes, acts, rows.Train)
	}
	if err := check(r.Training); err != nil || r.Method == nil {
		return err
	}
	if err := check(r.Method.Retraining); err != nil {
		return fmt.Errorf("retraining: %w", err)
	}
	return prune.Check(r.Method.Use, r.Method.Options, sizes, acts, rows.Train, rows.Validation)
}
