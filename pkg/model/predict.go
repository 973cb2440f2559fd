package model

import (
	"iter"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
)

// A Prediction is a model's answer for one row.
type Prediction struct {
	Label string // as the training file wrote it; empty for regression
	Class int    // Label's index in the encoder's Classes

	// Values holds each target in the data's own units, or else each class's
	// score, which is its probability if the last layer is softmax or a single logistic unit.
	Values []float32
}

// Predict answers for one row, given as text by column name. An empty text is a
// missing value. Columns that the model does not use may be left out.
func (m *Model) Predict(row map[string]string) (Prediction, error) {
	x := make([]float32, m.Net.Inputs())
	if err := m.Encoder.EncodeRow(x, row); err != nil {
		return Prediction{}, err
	}
	return slices.Collect(m.Predictions(x))[0], nil
}

// PredictFile calls each for every row of a data file, in order, and returns notes on how the
// file was read. It matches columns by name, and holds only a part of a text file at a time.
// A prediction's Values are valid during the call.
func (m *Model) PredictFile(path string, o dataset.Options, each func(Prediction) error) (notes []string, err error) {
	return m.Encoder.Stream(path, o, func(x []float32, rows int) error {
		for p := range m.Predictions(x[:rows*m.Net.Inputs()]) {
			if err := each(p); err != nil {
				return err
			}
		}
		return nil
	})
}

// Predictions yields the answer for each row of the net's inputs, which are already encoded.
// A prediction's Values are valid until the next one.
func (m *Model) Predictions(x []float32) iter.Seq[Prediction] {
	return func(yield func(Prediction) bool) {
		const batchRows = 512
		var w mlp.Workspace
		var p Prediction
		ranked, deferred := m.Ranking()
		in, out := m.Net.Inputs(), m.Net.Outputs()
		outputs := make([]float32, min(len(x)/in, batchRows)*out)
		for batch := range slices.Chunk(x, batchRows*in) {
			ranks := w.Forward(ranked, batch, len(batch)/in)
			deferred.Apply(outputs[:len(ranks)], ranks, out)
			for at := 0; at < len(ranks); at += out {
				if p.Values = m.values(p.Values[:0], outputs[at:at+out]); !m.Regression() {
					p.Class = ranked.Class(ranks[at : at+out])
					p.Label = m.Encoder.Classes[p.Class]
				}
				if !yield(p) {
					return
				}
			}
		}
	}
}

// Ranking returns the net whose outputs decide the class, and the activation that turns them into
// the model's. A last activation that saturates is left out of it, since machines would round
// several saturated outputs into different ties.
func (m *Model) Ranking() (n *mlp.Net, deferred mlp.Activation) {
	last := m.Net.Layers() - 1
	act := m.Net.Acts[last]
	if m.Regression() || m.Encoder.Single || act == mlp.ReLU {
		return m.Net, mlp.Linear
	}
	return &mlp.Net{Sizes: m.Net.Sizes, Acts: append(m.Net.Acts[:last:last], mlp.Linear), W: m.Net.W}, act
}

// values appends what one row of the net's outputs stands for.
func (m *Model) values(dst, outputs []float32) []float32 {
	if m.Regression() {
		for k, t := range m.Encoder.Targets {
			dst = append(dst, t.Offset+float32(t.Unit*outputs[k]))
		}
		return dst
	}
	if m.Encoder.Single {
		dst = append(dst, 2*m.Net.Acts[m.Net.Layers()-1].Threshold()-outputs[0])
	}
	return append(dst, outputs...)
}
