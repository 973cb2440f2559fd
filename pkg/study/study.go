// Package study turns a study file into a checked plan of cells.
package study

import (
	"fmt"
	"io"

	"go.yaml.in/yaml/v4"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/internal/keys"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

//go:generate go run ./internal/reference ../../docs

// Format is the version of the study file.
const Format = 1

// Control is the method that leaves the net whole, and that the others are compared with.
const Control = "control"

// ControlDoc describes the control as the registry describes the other methods.
const ControlDoc = "the trained net, left whole; with its own training, a second net to compare with it"

// The sets of tests.
const (
	DefaultTests = "default"
	PaperTests   = "silvestre2006"
)

// A Study is a study file with every default filled in.
type Study struct {
	Name       string `json:"name" doc:"the study's identity, and its default folder under results; by default the file's name"`
	Format     int    `json:"format" min:"1" doc:"version of this file's format"`
	Poda       string `json:"poda,omitempty" doc:"the version of poda that ran it; only a record"`
	Protocol   string `json:"protocol,omitempty" enum:"silvestre2006,mattamala2013,gaona2012" doc:"a paper's settings as the defaults of all other keys"`
	Seed       uint64 `json:"seed" doc:"fixes every random choice"`
	Replicates int    `json:"replicates" min:"1" max:"10000000" doc:"how often each method runs on each dataset, with a new split and new weights"`

	Datasets []Dataset       `json:"datasets" doc:"what to train on"`
	Split    dataset.Split   `json:"split" doc:"how rows are divided into training, validation and test"`
	Scaling  dataset.Scaling `json:"scaling" enum:"z-score,min-max,none" doc:"how inputs are scaled, from the training rows alone"`

	Network    Network         `json:"network" doc:"the control net"`
	Training   train.Config    `json:"training" doc:"how nets are trained"`
	Retraining train.Config    `json:"retraining" doc:"what differs from training after a cut; the same keys"`
	Methods    []Method        `json:"methods" doc:"what to compare with the control"`
	Schedule   prune.Schedule  `json:"schedule" doc:"how much each step removes"`
	Select     prune.Selection `json:"select" doc:"which net of a pruning path is its result"`
	KeepSteps  bool            `json:"keep_steps,omitempty" doc:"store the net of every step with each cell, for programs that read the store"`

	Margin float64 `json:"margin" min:"1e-9" doc:"the loss of test error that still counts as the same: points (default 1), or for regression percent of the control's RMSE (default 5)"`
	Tests  string  `json:"tests" enum:"default,silvestre2006" doc:"signed-rank and non-inferiority tests, or the paper's rank-sum comparisons"`

	file   string                 // as messages name it
	tables map[string]io.WriterTo // by SHA-256
}

// A Dataset is one entry of datasets. It has one source: Generate, UCI, File, or Train with Test.
type Dataset struct {
	Name     string             `json:"name,omitempty" doc:"its name in the results, which also seeds it; by default the source's"`
	Generate *dataset.Generator `json:"generate,omitempty" doc:"draw new rows for each replicate: gaussian-1 to gaussian-5, xor, or a mixture"`
	UCI      string             `json:"uci,omitempty" doc:"a UCI set, downloaded once and checked by SHA-256"`
	File     string             `json:"file,omitempty" doc:"a data file, split afresh for each replicate; paths are relative to the study file"`
	Train    string             `json:"train,omitempty" doc:"a file of training rows"`
	Test     string             `json:"test,omitempty" doc:"a file of test rows"`
	dataset.Options

	From   string         `json:"from,omitempty" doc:"a model.json whose net is the base before training, in place of a fresh one; it sets hidden"`
	Hidden *[]Width       `json:"hidden,omitempty" doc:"overrides network.hidden"`
	Split  *dataset.Split `json:"split,omitempty" doc:"overrides keys of split"`
	Margin float64        `json:"margin" min:"1e-9" doc:"overrides margin"`
	Data   *Pin           `json:"data,omitempty" doc:"what was read, written by poda; a file that no longer matches its checksum is refused"`

	node *yaml.Node
}

// A Pin records a dataset as it was read, which is all that planning needs.
type Pin struct {
	Table string `json:"table" doc:"SHA-256 of the rows as workers get them"`
	Model string `json:"model,omitempty" doc:"SHA-256 of the model that the base net starts from"`
	dataset.Facts
}

// A Method is one entry of methods. What it leaves nil is the study's.
type Method struct {
	Use        string           `json:"use" doc:"the method; its options go beside this key"`
	Name       string           `json:"name" doc:"its name in the results; by default the method's"`
	Training   *train.Config    `json:"training,omitempty" doc:"start from a base net trained this way, from the same first weights"`
	Retraining *train.Config    `json:"retraining,omitempty" doc:"overrides keys of retraining"`
	Schedule   *prune.Schedule  `json:"schedule,omitempty" doc:"overrides schedule"`
	Select     *prune.Selection `json:"select,omitempty" doc:"overrides select"`
	Code       string           `json:"code,omitempty" doc:"fingerprint of a plugin or of the program that registered the method, written by poda"`
	Options    any              `json:"-"` // as prune.Entry.New returns them; nil for a control

	node *yaml.Node
}

// Inline puts the method's options beside its other keys.
func (m Method) Inline() any { return m.Options }

// YAML returns the study as a file that Parse turns into the same plan.
func (s *Study) YAML() ([]byte, error) { return keys.Marshal(s) }

// Tables returns the data that workers need, by SHA-256. Only a study that was read has any.
func (s *Study) Tables() map[string]io.WriterTo { return s.tables }

// Facts describes the dataset's rows. A dataset from files has none until it is read.
func (d *Dataset) Facts() dataset.Facts {
	switch {
	case d.Generate != nil:
		return d.Generate.Facts()
	case d.Data != nil:
		return d.Data.Facts
	}
	return dataset.Facts{}
}

// MarginOf returns the margin on a dataset: in points, or for regression in percent of the control's RMSE.
func (s *Study) MarginOf(d *Dataset) float64 {
	switch {
	case d.Margin > 0:
		return d.Margin
	case s.Margin > 0:
		return s.Margin
	case d.Facts().Task == dataset.Regression:
		return 5
	}
	return 1
}

// SplitOf returns the split of a dataset.
func (s *Study) SplitOf(d *Dataset) dataset.Split { return valueOr(d.Split, s.Split) }

// errorAt gives err the place of n, which is nil in a study that no file holds.
func (s *Study) errorAt(n *yaml.Node, err error) error {
	if n == nil {
		return err
	}
	return fmt.Errorf("%s:%d:%d: %w", s.file, n.Line, n.Column, err)
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}
