package study

import (
	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/prune"
	"github.com/poda-mlp/poda/pkg/train"
)

// Protocols returns the names of the papers' settings.
func Protocols() []string { return []string{"silvestre2006", "mattamala2013", "gaona2012"} }

// Defaults returns a study without datasets, under a protocol or, for "", under poda's own defaults.
func Defaults(protocol string) *Study {
	s := &Study{
		Format: Format, Protocol: protocol, Seed: 1, Replicates: 20,
		Split: dataset.DefaultSplit(), Scaling: dataset.ZScore,
		Network:  Network{Widths(32), mlp.Tanh, mlp.Softmax, mlp.Glorot, 1},
		Training: train.Defaults(train.Auto),
		Methods:  methods("weighted-least-squares", "random", "unit-magnitude", "scratch"),
		Schedule: prune.DefaultSchedule(), Select: prune.DefaultSelection(), Tests: DefaultTests,
	}
	switch protocol {
	case "silvestre2006":
		s.Replicates, s.Tests = 7, PaperTests
		s.Split = dataset.Split{Test: 0.25, Order: dataset.Random, SeparateRepeats: true}
		s.Network = Network{Widths(32), mlp.Logistic, mlp.Logistic, mlp.Uniform, 0.1}
		s.Training = train.Silvestre2006()
		s.Methods = methods("brute-force", "train-error", "unit-obd", "saliency", "activity", "least-squares", "signed-activity")
		s.Schedule, s.Select = prune.Schedule{}, prune.Selection{Rule: prune.LowestTrain}
	case "mattamala2013":
		s.Replicates = 15
		s.Split = dataset.Split{Test: 0.2, Validation: 0.15, Unused: 0.15, Order: dataset.FileThenRandom, SeparateRepeats: true, Rejoin: true}
		s.Scaling = dataset.MinMax
		s.Network = Network{Widths(13), mlp.Tanh, mlp.Tanh, mlp.NguyenWidrow, 1}
		s.Training = train.Mattamala2013()
		s.Methods = methods()
	case "gaona2012":
		s.Split.Validation = 0
		s.Network = Network{Widths(4), mlp.Logistic, mlp.Logistic, mlp.Uniform, 1}
		s.Training = train.Gaona2012()
		s.Methods = methods("obs")
		s.Schedule, s.Select = prune.Schedule{}, prune.Selection{Rule: prune.LowestTrain}
	}
	s.Retraining = s.Training
	return s
}

// methods returns the control and the named methods, with their default options.
func methods(names ...string) []Method {
	list := []Method{NewMethod(Control)}
	for _, name := range names {
		list = append(list, NewMethod(name))
	}
	return list
}

// NewMethod returns an entry of Study.Methods with the method's default options.
func NewMethod(use string) Method {
	m := Method{Use: use, Name: use}
	if entry, ok := prune.Lookup(use); ok {
		m.Options = entry.New()
	}
	return m
}

// MethodNames returns what a method entry's use may be.
func MethodNames() []string {
	names := []string{Control}
	for _, entry := range prune.Entries() {
		names = append(names, entry.Name)
	}
	return names
}
