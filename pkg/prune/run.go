package prune

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/train"
)

// A Job is a trained net and everything needed to make it smaller.
type Job struct {
	Net    *mlp.Net  // the trained base; read-only
	Epochs int       // spent on the base
	Start  []float32 // the base's weights before training, for karnin
	Karnin []float64 // the base's train.Problem.Karnin, for karnin

	Train, Validation    *dataset.Set // Validation may be nil or empty
	Training, Retraining train.Config // of fresh nets, and after a cut
	Schedule             Schedule
	Select               Selection
	Seed                 uint64 // of the replicate, so that methods that cut alike get the same net

	Fresh   func(sizes []int, seed uint64) *mlp.Net // returns an untrained net like the base
	Run     train.Runner                            // nil means train.Run
	Plugins map[string]Criterion                    // by name, for the method plugin
	Record  func(Step)                              // if not nil, sees every step
}

// stream returns the random numbers of one step's cut.
func (j *Job) stream(step int) *rand.Rand { return rand.New(rand.NewPCG(j.Seed, uint64(2*step))) }

// trainingSeed returns the seed of one step's training.
func (j *Job) trainingSeed(step int) uint64 { return rand.NewPCG(j.Seed, uint64(2*step+1)).Uint64() }

// A Schedule says how much each step removes.
type Schedule struct {
	Share float64 `json:"share" min:"0" max:"1" doc:"share of the remaining neurons or weights that a step removes, rounded down but at least one; 0 removes one at a time"`
}

// DefaultSchedule returns the schedule of a study that names none.
// Its number of steps grows with the logarithm of the net's size.
func DefaultSchedule() Schedule { return Schedule{Share: 0.1} }

// A Step is one net of a path. Its nets are read-only.
type Step struct {
	Index         int      // 0 is the base, or the only net of a method that ignores the base
	Cut, Net      *mlp.Net // before and after retraining; the same if there was none
	Before, After Errors   // of Cut and of Net
	Epochs        int      // all that went into Net, the base's included
	Diverged      bool     // Net is useless and After is infinite; the path ends here
}

// Errors measures a net, in percent misclassified or as the RMSE in the user's units.
type Errors struct {
	Train, Validation float64 // Validation is 0 without such rows
	Loss              float64 // summed over the training rows
}

// A Choice is the net that a method returns.
type Choice struct {
	Net      *mlp.Net // may be Job.Net itself
	Step     int
	Epochs   int
	Diverged bool // training diverged before the method had any answer but the base
}

// Run follows the named method's path from j.Net and returns the net that j.Select picks.
// options are as Entry.New returns them, or nil for the defaults.
func Run(ctx context.Context, name string, options any, j Job) (Choice, error) {
	entry, private, err := instantiate(name, options)
	if err != nil {
		return Choice{}, err
	}
	if j.Train == nil || j.Net == nil && !entry.Fresh {
		return Choice{}, errors.New("a job needs a net and training rows")
	}
	method := asMethod(private, entry.Grain)
	if entry.Fresh {
		return only(ctx, method, &j)
	}
	if err := Check(name, options, j.Net.Sizes, j.Net.Acts, j.Train.Rows, rowCount(j.Validation)); err != nil {
		return Choice{}, err
	}
	return Follow(ctx, method, entry.Grain, j)
}

func asMethod(options any, grain Grain) Method {
	if method, ok := options.(Method); ok {
		return method
	}
	return Greedy{grain, options.(Criterion)}
}

// Follow is Run for a method that need not be registered.
func Follow(ctx context.Context, m Method, grain Grain, j Job) (Choice, error) {
	if err := j.Select.Validate(); err != nil {
		return Choice{}, err
	}
	rule := selector{Selection: j.Select, job: &j}
	errs := j.measure(j.Net)
	step := Step{Cut: j.Net, Net: j.Net, Before: errs, After: errs, Epochs: j.Epochs}
	j.record(step)
	rule.prefers(step)
	choice := step.choice()
	for removable(step.Net, grain) > 0 && !j.Select.reached(step.Net) {
		v := &View{
			Job: &j, Net: step.Net, Epochs: step.Epochs, Count: j.count(step.Net, grain), Step: step.Index + 1,
			Rand: j.stream(step.Index + 1), ctx: ctx,
		}
		cut, err := v.cut(m, grain)
		if err != nil || cut.Net == nil {
			return choice, err
		}
		if step, err = j.finish(ctx, cut, v.Step, step.Epochs); err != nil {
			return Choice{}, err
		}
		switch {
		case cut.Final, step.Diverged && (step.Index == 1 || j.Select.rule() == AtSize):
			return step.choice(), nil
		case step.Diverged:
			return choice, nil
		case rule.prefers(step):
			choice = step.choice()
		}
	}
	return choice, nil
}

// only runs a method that makes one net from nothing.
func only(ctx context.Context, m Method, j *Job) (Choice, error) {
	cut, err := m.Cut(NewView(ctx, j))
	if err != nil {
		return Choice{}, err
	}
	step, err := j.finish(ctx, cut, 0, 0)
	return step.choice(), err
}

// count returns how many neurons or weights the next step removes from n.
func (j *Job) count(n *mlp.Net, grain Grain) int {
	size := n.Neurons()
	if grain == Weights {
		size = n.Weights()
	}
	return max(1, min(int(j.Schedule.Share*float64(size)), j.Select.room(n, grain), removable(n, grain)))
}

// cut asks the method for the next net, and makes sure that the path will end.
func (v *View) cut(m Method, grain Grain) (Cut, error) {
	if err := v.ctx.Err(); err != nil {
		return Cut{}, err
	}
	cut, err := m.Cut(v)
	switch {
	case err != nil:
		return Cut{}, fmt.Errorf("step %d: %w", v.Step, err)
	case cut.Net != nil && !cut.Final && removable(cut.Net, grain) >= removable(v.Net, grain):
		return Cut{}, fmt.Errorf("step %d: the method removed no %s", v.Step, grain)
	}
	return cut, v.ctx.Err()
}

// finish trains, measures and records a cut that was made after so many epochs.
func (j *Job) finish(ctx context.Context, cut Cut, index, epochs int) (Step, error) {
	if cut.Restart {
		epochs = 0
	}
	errs := j.measure(cut.Net)
	step := Step{Index: index, Cut: cut.Net, Net: cut.Net, Before: errs, After: errs, Epochs: epochs + cut.Epochs}
	if cut.Training.MaxEpochs > 0 {
		run := j.Run
		if run == nil {
			run = train.Run
		}
		step.Net = cut.Net.Clone()
		outcome, err := run(ctx, &train.Problem{
			Net: step.Net, Train: j.Train, Validation: j.Validation,
			Seed: j.trainingSeed(index), Warm: !cut.Fresh, Karnin: cut.Karnin,
		}, cut.Training)
		if err != nil {
			return Step{}, err
		}
		step.After, step.Diverged = j.measure(step.Net), outcome.Diverged
		step.Epochs += outcome.Epochs
	}
	if sum := step.After.Loss + step.After.Validation; step.Diverged || math.IsNaN(sum) || math.IsInf(sum, 0) {
		step.After, step.Diverged = Errors{math.Inf(1), math.Inf(1), math.Inf(1)}, true
	}
	j.record(step)
	return step, nil
}

func (j *Job) record(s Step) {
	if j.Record != nil {
		j.Record(s)
	}
}

func (s Step) choice() Choice {
	return Choice{Net: s.Net, Step: s.Index, Epochs: s.Epochs, Diverged: s.Diverged}
}

func (j *Job) measure(n *mlp.Net) (e Errors) {
	e.Train, e.Loss = errorAndLoss(n, j.Train)
	if rowCount(j.Validation) > 0 {
		e.Validation, _ = errorAndLoss(n, j.Validation)
	}
	return e
}

func errorAndLoss(n *mlp.Net, rows *dataset.Set) (err, loss float64) {
	var mistakes float64
	for b := range Blocks(n, rows) {
		mistakes += b.mistakes(&b.batch)
		loss += b.Loss()
	}
	return errorOf(mistakes, rows), loss
}

func rowCount(s *dataset.Set) int {
	if s == nil {
		return 0
	}
	return s.Rows
}
