package shrink

import (
	"errors"
	"fmt"

	"github.com/poda-mlp/poda/pkg/cell"
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/result"
	"github.com/poda-mlp/poda/pkg/study"
	"github.com/poda-mlp/poda/pkg/train"
)

// A Runner computes a study's cells wherever it likes, and passes each record to each.
// The purpose says what the study is for, in a few words.
type Runner func(purpose string, s *study.Study, each func(index int, r result.Record) error) error

// A replicate is the rows of one fold, or all of them, and the nets that were trained on those.
type replicate struct {
	*dataset.Parts
	paths [][]*mlp.Net // by method, from the largest net down; a control has one, and a diverged cell none
}

func (r *replicate) reference() *mlp.Net { return r.paths[0][0] }

// Run carries the search out: a short study that settles the reference, unless
// that is given, and then the race. The second study reuses the cells of the first.
func (s *Search) Run(run Runner) (*Result, error) {
	replicates := make([]*replicate, s.study.Replicates)
	for i := range replicates {
		parts, err := s.parts(i, s.study.Scaling)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			parts.Test = nil
		}
		replicates[i] = &replicate{Parts: parts}
	}
	if s.imported == nil {
		st := s.references()
		if err := collect("Training the reference", st, run, replicates); err != nil {
			return nil, err
		}
		if secondIsBetter(replicates[1:]) {
			s.study.Training = *st.Methods[1].Training
		}
	}
	if err := collect("Racing ways to make the reference small", s.study, run, replicates); err != nil {
		return nil, err
	}
	return s.conclude(replicates)
}

// collect runs a study and sets the replicates' paths.
func collect(purpose string, st *study.Study, run Runner, replicates []*replicate) error {
	plan, err := st.Plan()
	if err != nil {
		return err
	}
	for _, r := range replicates {
		r.paths = make([][]*mlp.Net, len(st.Methods))
	}
	recorded := 0
	err = run(purpose, st, func(index int, r result.Record) error {
		recorded++
		row := plan.Row(index)
		switch {
		case r.Status == cell.Failed:
			return fmt.Errorf("%s failed: %s", row.Method, r.Message)
		case r.Status == cell.Diverged && row.MethodIndex == 0:
			return errors.New("the reference net's outputs are not finite; look for extreme values with poda inspect")
		case r.Status == cell.Diverged:
			return nil
		}
		detail, err := cell.DecodeDetail(r.Detail)
		if err != nil {
			return err
		}
		path := []*mlp.Net{detail.Net}
		if len(detail.Path) > 0 {
			path = detail.Path[1:] // the first is the reference
		}
		replicates[row.Replicate-1].paths[row.MethodIndex] = path
		return nil
	})
	if err == nil && recorded < plan.Len() {
		err = fmt.Errorf("the study ended with %d of its %d cells", recorded, plan.Len())
	}
	return err
}

// secondIsBetter reports whether the second reference has both the lower loss and no more error on the folds.
func secondIsBetter(folds []*replicate) bool {
	var w mlp.Workspace
	var loss, wrong [2]float64
	for _, fold := range folds {
		for i, path := range fold.paths {
			if len(path) == 0 {
				return false
			}
			loss[i] += train.Loss(&w, path[0], fold.Validation)
			wrong[i] += train.Error(&w, path[0], fold.Validation) * float64(fold.Validation.Rows)
		}
	}
	return loss[1] < loss[0] && wrong[1] <= wrong[0]
}
