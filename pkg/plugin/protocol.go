package plugin

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/poda-mlp/poda/pkg/dataset"
	"github.com/poda-mlp/poda/pkg/mlp"
	"github.com/poda-mlp/poda/pkg/prune"
)

// protocolVersion rises when a request or an answer changes its meaning.
const protocolVersion = 1

type request struct {
	Protocol int         `json:"protocol"`
	ID       int         `json:"id"`
	Remove   prune.Grain `json:"remove"`
	Count    int         `json:"count"`
	Step     int         `json:"step"`
	Seed     uint32      `json:"seed"`
	Layers   []layer     `json:"layers"`
	Data     *data       `json:"data,omitempty"`
}

type layer struct {
	Activation mlp.Activation `json:"activation"`
	Weights    [][]float32    `json:"weights"`
}

type data struct {
	Task       string `json:"task"`
	Train      rows   `json:"train"`
	Validation rows   `json:"validation"`
}

type rows struct {
	X [][]float32 `json:"x"`
	Y [][]float32 `json:"y"`
}

func newRequest(id, count int, v *prune.View) request {
	r := request{Protocol: protocolVersion, ID: id, Remove: prune.Neurons, Count: count, Step: v.Step, Seed: v.Rand.Uint32()}
	if count == len(v.Net.W) {
		r.Remove = prune.Weights
	}
	for i, activation := range v.Net.Acts {
		l := v.Net.Layer(i)
		r.Layers = append(r.Layers, layer{activation, slices.Collect(slices.Chunk(l.W, l.In+1))})
	}
	return r
}

func newData(v *prune.View) *data {
	d := &data{Task: "classification", Train: newRows(v.Train), Validation: newRows(v.Validation)}
	if v.Train.Regression() {
		d.Task = "regression"
	}
	return d
}

func newRows(s *dataset.Set) rows {
	if s == nil || s.Rows == 0 {
		return rows{[][]float32{}, [][]float32{}}
	}
	return rows{slices.Collect(slices.Chunk(s.X[:s.Rows*s.In], s.In)), slices.Collect(slices.Chunk(s.Y[:s.Rows*s.Out], s.Out))}
}

// readAnswer fills dst from the line that answers the request with this id.
func readAnswer(dst []float64, id int, line []byte) error {
	var answer struct {
		ID     int        `json:"id"`
		Scores []*float64 `json:"scores"`
	}
	err := json.Unmarshal(line, &answer)
	switch {
	case err != nil || slices.Contains(answer.Scores, nil):
		return fmt.Errorf(`wrote %.120q, which is not {"id": %d, "scores": [finite numbers]}; other output belongs on standard error`, line, id)
	case answer.ID != id:
		return fmt.Errorf(`answered request %d with "id" %d; each request takes one line that repeats its id`, id, answer.ID)
	case len(answer.Scores) != len(dst):
		return fmt.Errorf("returned %d scores, not %d", len(answer.Scores), len(dst))
	}
	for i, score := range answer.Scores {
		dst[i] = *score
	}
	return nil
}
