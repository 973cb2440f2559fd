// Package prune makes trained networks smaller, step by step, and chooses one net from the path.
//
// A [Criterion] scores neurons or weights and the lowest go; a [Method] makes the next smaller
// net in any way it likes. [Run] does the rest: retraining, measuring and selection.
// Nothing here sees test rows.
package prune

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// A Grain is what a method removes.
type Grain string

// The grains.
const (
	Neurons Grain = "neurons"
	Weights Grain = "weights"
)

// count returns how many scores a net has at this grain.
func (g Grain) count(n *mlp.Net) int {
	if g == Weights {
		return len(n.W)
	}
	return n.Neurons()
}

// A Criterion says how much each neuron or weight matters. The lowest score goes first.
type Criterion interface {
	// Score fills dst, which starts as zeros: one value for each of Units(v.Net),
	// or for each of v.Net.W if the criterion's grain is Weights.
	Score(dst []float64, v *View) error
}

// A Method makes the next net of a path.
type Method interface {
	// Cut returns a new net that is smaller than v.Net, or none to end the path.
	Cut(v *View) (Cut, error)
}

// A Cut is a smaller net and what is to be done with it.
type Cut struct {
	Net      *mlp.Net     // nil ends the path
	Training train.Config // usually v.Job.Retraining; the zero value trains nothing
	Epochs   int          // spent in making Net
	Restart  bool         // Net does not descend from v.Net, so epochs count anew
	Fresh    bool         // Net has never been trained
	Final    bool         // Net is the method's answer, whatever the selection
	Karnin   []float64    // if not nil, gets the training's Karnin sums
}

// A View is what a method sees of one step. It is read-only.
type View struct {
	*Job              // the rows and settings; Job.Net is the base
	Net    *mlp.Net   // the net to cut
	Epochs int        // all that went into Net
	Count  int        // how many neurons or weights the schedule asks to remove
	Step   int        // the step being made, from 1
	Rand   *rand.Rand // the same stream for every method at this step

	ctx context.Context
}

// NewView returns a view of the job's own net, for scoring it outside Run.
func NewView(ctx context.Context, j *Job) *View {
	return &View{Job: j, Net: j.Net, Epochs: j.Epochs, Count: 1, Step: 1, Rand: j.stream(1), ctx: ctx}
}

// Context returns the context of the run. A slow method should stop when it ends.
func (v *View) Context() context.Context { return v.ctx }

// Scores returns a criterion's scores of the view's net, and checks that they are numbers.
func (v *View) Scores(c Criterion, grain Grain) ([]float64, error) {
	scores := make([]float64, grain.count(v.Net))
	if err := cmp.Or(c.Score(scores, v), v.ctx.Err()); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(scores, math.IsNaN); i >= 0 {
		return nil, fmt.Errorf("score %d of %d is not a number", i+1, len(scores))
	}
	return scores, nil
}

// Greedy is the method that removes a criterion's lowest scorers and retrains.
type Greedy struct {
	Grain     Grain
	Criterion Criterion
}

// Cut implements Method.
func (g Greedy) Cut(v *View) (Cut, error) {
	scores, err := v.Scores(g.Criterion, g.Grain)
	if err != nil {
		return Cut{}, err
	}
	if g.Grain == Weights {
		return Cut{Net: RemoveWeights(v.Net, LowestWeights(v.Net, scores, v.Count)...), Training: v.Retraining}, nil
	}
	return Cut{Net: RemoveUnits(v.Net, LowestUnits(v.Net, scores, v.Count)...), Training: v.Retraining}, nil
}

// retrainingIf returns the job's retraining, or none.
func (v *View) retrainingIf(wanted bool) train.Config {
	if wanted {
		return v.Retraining
	}
	return train.Config{}
}
