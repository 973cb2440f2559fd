package cell

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/model"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// prepare makes the replicate's rows. Table is nil for generated data.
func (s Spec) prepare(table *dataset.Table) (*dataset.Parts, error) {
	if table == nil {
		table = s.Data.Generator.Table(s.seed("rows"))
	}
	parts, err := table.Prepare(s.Data.Split, s.Data.Scaling, s.Replicate, s.Data.Seed)
	if err != nil || !s.bipolar() {
		return parts, err
	}
	for _, set := range []**dataset.Set{&parts.Train, &parts.Validation, &parts.Test} {
		recoded := **set
		recoded.Y = slices.Clone(recoded.Y)
		for i, t := range recoded.Y {
			recoded.Y[i] = 2*t - 1
		}
		*set = &recoded
	}
	return parts, nil
}

// bipolar reports whether the targets are ±1 and not 0 and 1.
func (r *Recipe) bipolar() bool { return r.Network.Output == mlp.Tanh }

// work is one cell being computed. Only its scoring sees the test rows.
type work struct {
	Spec
	*dataset.Parts
	start   *mlp.Net // the base net before training, if a model gives it
	run     train.Runner
	plugins map[string]prune.Criterion

	space  *mlp.Workspace
	detail Detail
}

func (w *work) do(ctx context.Context, parent Result) (Result, error) {
	var diverged bool
	var err error
	if w.Method == nil {
		diverged, err = w.trainBase(ctx)
	} else {
		diverged, err = w.prune(ctx, parent)
	}
	if err != nil {
		return Result{}, err
	}
	if diverged {
		return w.diverged(), nil
	}
	if parent.Detail == nil {
		w.describeRows()
	}
	summary := w.summarize()
	if math.IsNaN(summary.TestError) { // finite weights can still overflow on a row unlike the training rows
		return w.diverged(), nil
	}
	encoded, err := w.detail.Encode()
	return Result{summary, encoded}, err
}

// baseSizes returns the base net's. A replicate may see fewer levels of a category than the plan did.
func (w *work) baseSizes() []int {
	sizes := slices.Clone(w.Network.Sizes)
	sizes[0], sizes[len(sizes)-1] = w.Train.In, w.Train.Out
	return sizes
}

// fresh returns an untrained net, of any depth, with the base net's activations and start.
func (w *work) fresh(sizes []int, seed uint64) *mlp.Net {
	net := mlp.New(sizes, w.Network.acts(len(sizes)-1))
	net.Init(w.Network.Init, w.Network.InitScale, rand.New(rand.NewPCG(seed, 0)))
	return net
}

// startingNet returns the net of an encoded model, for a replicate's own scaling.
func startingNet(text []byte, e *dataset.Encoder) (*mlp.Net, error) {
	m, err := model.Decode(text)
	if err != nil {
		return nil, err
	}
	return m.NetFor(e)
}

func (w *work) baseProblem() *train.Problem {
	p := &train.Problem{Train: w.Train, Validation: w.Validation, Seed: w.seed("batches"), Warm: w.start != nil}
	if p.Warm {
		p.Net = w.start.Clone()
	} else {
		p.Net = w.fresh(w.baseSizes(), w.seed("weights"))
	}
	return p
}

func (w *work) trainBase(ctx context.Context) (diverged bool, err error) {
	p := w.baseProblem()
	p.Curve = w.Replicate == 0
	out, err := w.run(ctx, p, w.Training)
	if err != nil || out.Diverged {
		return out.Diverged, err
	}
	errs := Errors{w.error(p.Net, w.Train), w.error(p.Net, w.Validation), w.error(p.Net, w.Test), train.Loss(w.space, p.Net, w.Train)}
	w.detail = Detail{Net: p.Net, Curve: out.Curve, Steps: []Step{{p.Net.Neurons(), p.Net.Weights(), out.Epochs, errs, errs}}}
	return false, nil
}

func (w *work) prune(ctx context.Context, parent Result) (diverged bool, err error) {
	m := w.Method
	job := prune.Job{
		Train: w.Train, Validation: w.Validation,
		Training: w.Training, Retraining: m.Retraining, Schedule: m.Schedule, Select: m.Select,
		Seed: w.seed("pruning"), Fresh: w.fresh, Run: w.run, Plugins: w.plugins, Record: w.record,
	}
	if parent.Detail != nil {
		base, err := DecodeDetail(parent.Detail)
		if err != nil {
			return false, err
		}
		job.Net, job.Epochs = base.Net, parent.Epochs
	}
	if entry, _ := prune.Lookup(m.Use); entry.Karnin {
		// Keeping Karnin's sums slows training, so the base net does without and is trained again here.
		// A wide net rounds differently with them, so the net to prune is the one that they belong to.
		p := w.baseProblem()
		job.Start, p.Karnin = slices.Clone(p.Net.W), make([]float64, len(p.Net.W))
		out, err := w.run(ctx, p, w.Training)
		if err != nil || out.Diverged {
			return out.Diverged, err
		}
		job.Net, job.Epochs, job.Karnin = p.Net, out.Epochs, p.Karnin
	}
	choice, err := prune.Run(ctx, m.Use, m.Options, job)
	w.detail.Net, w.detail.Selected = choice.Net, choice.Step
	return choice.Diverged, err
}

func (w *work) record(s prune.Step) {
	scored := func(net *mlp.Net, e prune.Errors) Errors {
		if w.Validation.Rows == 0 {
			e.Validation = math.NaN()
		}
		return Errors{e.Train, e.Validation, w.error(net, w.Test), e.Loss}
	}
	step := Step{Neurons: s.Net.Neurons(), Weights: s.Net.Weights(), Epochs: s.Epochs, Before: scored(s.Cut, s.Before)}
	switch {
	case s.Diverged:
		worst := w.worstError()
		step.After = Errors{worst, worst, worst, math.Inf(1)}
	case s.Net == s.Cut:
		step.After = step.Before
	default:
		step.After = scored(s.Net, s.After)
	}
	w.detail.Steps = append(w.detail.Steps, step)
	if w.Method.KeepSteps {
		w.detail.Path = append(w.detail.Path, &mlp.Net{Sizes: s.Net.Sizes, Acts: s.Net.Acts, W: slices.Clone(s.Net.W)})
	}
}
