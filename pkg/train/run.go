package train

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// A Problem is a net and the rows to fit it to.
type Problem struct {
	Net        *mlp.Net // trained in place
	Train      *dataset.Set
	Validation *dataset.Set // may be nil or empty
	Seed       uint64       // orders the rows of mini-batches
	Warm       bool         // the net was trained before, so auto may take a shorter way
	Karnin     []float64    // if not nil, −gradient × step of every update is added to it, per weight
	Curve      bool         // record Outcome.Curve

	done <-chan struct{} // closed once the result is no longer wanted
}

// abandoned lets a long epoch end early, with any weights.
func (p *Problem) abandoned() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// An Outcome says how training went.
type Outcome struct {
	Epochs   int
	Loss     float64 // E of the final weights: summed over the training rows, without the penalty
	Stop     Reason
	Diverged bool
	Curve    []Point // at most about 200 points, evenly spaced
}

// A Point holds the mean loss per row after an epoch. Validation is 0 without such rows.
type Point struct {
	Epoch             int
	Train, Validation float64
}

// A Reason is why training stopped.
type Reason string

// The reasons to stop.
const (
	StopEpochs     Reason = "max-epochs"
	StopGradient   Reason = "gradient-norm"
	StopChange     Reason = "error-change"
	StopValidation Reason = "validation-failures"
	StopConverged  Reason = "converged" // the trainer finds no step that lowers the loss
	StopDiverged   Reason = "diverged"
)

// A Runner trains a net. Run is the plain one.
type Runner func(ctx context.Context, p *Problem, c Config) (Outcome, error)

// A trainer moves the net's weights by one epoch or iteration at each call.
type trainer interface {
	epoch() progress
}

// progress is what a trainer saw during an epoch.
type progress struct {
	loss         float64 // summed over the rows
	gradientNorm float64
	converged    bool // no step was taken, and none will be
}

// Run trains p.Net until one of c's stop rules fires. A net that diverges is
// an outcome, not an error.
func Run(ctx context.Context, p *Problem, c Config) (Outcome, error) {
	own := *p
	own.done = ctx.Done()
	s, err := newSession(&own, c)
	if err != nil {
		return Outcome{}, err
	}
	if !s.done() {
		for t := s.trainer(); !s.done() && ctx.Err() == nil; {
			s.record(t.epoch())
		}
	}
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	return s.finish(), nil
}

func (s *session) trainer() trainer {
	p, c := s.problem, s.config
	switch c.Algorithm {
	case Backprop:
		return newBackprop(p, c)
	case BatchBackprop:
		return newDescent(p, c)
	case LevenbergMarquardt:
		return newMarquardt(p, c)
	case SCG:
		return newConjugate(p, c)
	case Rprop:
		return newRprop(p, c)
	case Auto:
		return newAutomatic(s)
	case LBFGS:
		return newLBFGS(p, c)
	}
	return newAdam(p, c)
}

// check reports rows or sums that do not fit the net.
func (p *Problem) check(c Config) error {
	n := p.Net
	if n == nil || p.Train == nil {
		return errors.New("a problem needs a net and training rows")
	}
	if err := Check(c, n.Sizes, n.Acts, p.Train.Rows); err != nil {
		return err
	}
	for _, s := range []*dataset.Set{p.Train, p.Validation} {
		if err := checkRows(s, n, c.BalanceClasses || len(c.ClassWeights) > 0); err != nil {
			return err
		}
	}
	if len(n.W) != mlp.Parameters(n.Sizes) || n.Live != nil && len(n.Live) != len(n.W) {
		return fmt.Errorf("a net of the sizes %v has %d weights and a mask for %d", n.Sizes, len(n.W), len(n.Live))
	}
	if p.Karnin != nil && len(p.Karnin) != len(n.W) {
		return fmt.Errorf("%d of Karnin's sums for %d weights", len(p.Karnin), len(n.W))
	}
	return nil
}

func checkRows(s *dataset.Set, n *mlp.Net, weighted bool) error {
	switch {
	case s == nil || s.Rows == 0:
	case s.In != n.Inputs() || s.Out != n.Outputs():
		return fmt.Errorf("the rows have %d inputs and %d targets, but the net has %d and %d", s.In, s.Out, n.Inputs(), n.Outputs())
	case len(s.X) < s.Rows*s.In || len(s.Y) < s.Rows*s.Out:
		return fmt.Errorf("%d inputs and %d targets are too few for %d rows", len(s.X), len(s.Y), s.Rows)
	case s.Regression() && n.Acts[n.Layers()-1] == mlp.Softmax:
		return errors.New("softmax outputs suit classes, and this is regression")
	case weighted && len(s.Class) != s.Rows:
		return errors.New("class_weights and balance_classes need classes, and this is regression")
	case weighted && (slices.Min(s.Class) < 0 || int(slices.Max(s.Class)) >= max(s.Out, 2)):
		return errors.New("a row has a class that the net has no output for")
	}
	return nil
}
